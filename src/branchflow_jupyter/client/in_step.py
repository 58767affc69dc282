"""What `connect()` finds inside a step: the step's own inputs, and no way to change anything."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import pyarrow.parquet as pq

from ..api import Operation
from ..api.branches import BranchInfo, GetBranch
from ..api.cancellation import Cancellation
from ..api.dataflows import DataflowInfo, GetDataflow, ListDataflows
from ..api.datasets import OpenDataset, OpenedRows
from ..api.rows import ColumnInfo, Origin, ParquetFiles, ReadRows, RowSet
from ..model.codec import decode, encode
from ..model.definitions import Sensitivity
from ..model.errors import Refused, listed
from ..model.names import MAIN, spelled
from ..model.types import Schema
from ..worker.copies import local_copy
from ..worker.protocol import StepView, Table
from .transport import Upload

R = TypeVar("R")


class StepTransport:
    in_step = True

    def __init__(self, path: Path) -> None:
        self._view = decode(StepView, path.read_bytes())
        self._inputs = {table.name: table for table in self._view.inputs}

    def call(
        self,
        operation: Operation[R],
        user: str,
        upload: Upload | None = None,
        cancellation: Cancellation | None = None,
    ) -> R:
        result: R = self._answer(operation, user)
        return result

    def _answer(self, operation: object, user: str) -> Any:
        view = self._view
        dataflow = DataflowInfo(view.dataflow, user, True, False, (view.branch or MAIN,))
        match operation:
            case ListDataflows():
                return (dataflow,)
            case GetDataflow(name) if name.lower() == view.dataflow.lower():
                return dataflow
            case GetBranch(on):
                return BranchInfo(view.dataflow, on.branch, user, "branch", 0, datetime.now(UTC))
            case OpenDataset(_, name, None):
                return self._open(self._input(name))
        raise Refused(
            "Inside a step, connect() can read the step's inputs and do nothing else.",
            "Return the rows to write.",
        )

    def _input(self, name: str) -> Table:
        if (found := spelled(name, self._inputs)) is None:
            raise Refused(
                f"Inside a step, connect() reads only the step's inputs, which are {listed(self._inputs) or 'none'}.",
                f"Make {name!r} a parameter of transform(), so that Branchflow knows when it changes.",
            )
        self._inputs[found] = local_copy(self._inputs[found], self._view.store)
        return self._inputs[found]

    def _open(self, table: Table) -> OpenedRows:
        columns = tuple(ColumnInfo(field.name, str(field.type), field.type.kind) for field in table.schema)
        count = sum(pq.read_metadata(path).num_rows for path in table.files)
        return OpenedRows(
            RowSet(table.name, columns, count, Sensitivity.RESTRICTED),
            Origin(table.name, self._view.branch or MAIN),
        )

    @contextmanager
    def download(self, operation: Operation[R], user: str) -> Iterator[tuple[R, IO[bytes]]]:
        if not isinstance(operation, ReadRows):
            self._answer(None, user)
        table = self._input(vars(operation)["token"])
        files = [Path(path).read_bytes() for path in table.files]
        found = ParquetFiles(encode(table.schema, Schema).decode(), tuple(map(len, files)))
        yield cast(R, found), io.BytesIO(b"".join(files))
