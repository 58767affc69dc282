"""Looks for erased values in every file of a project."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.avro.file import AvroFile
from pyiceberg.io.pyarrow import PyArrowFileIO

from ..leaks.searching import holding


def traces_of(marker, home):
    """The files that have it: as bytes, the database's free pages and log included, or once decoded."""
    decoded = (path for path in home.rglob("*") if marker in repr(_decoded(path)))
    return sorted({*holding(home, marker), *(str(path.relative_to(home)) for path in decoded)})


def _decoded(path):
    """A file that a kill has cut short has only its bytes."""
    with suppress(pa.ArrowInvalid, EOFError):
        if path.suffix in (".parquet", ".query"):
            file = pq.ParquetFile(path)
            return file.read().to_pylist(), file.metadata.to_dict()
        if path.suffix == ".avro":
            with AvroFile(PyArrowFileIO().new_input(str(path))) as records:
                return list(records)
    return None
