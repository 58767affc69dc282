"""What a Python transformation gets from a Spark cluster: its frames, its session, and a writer for its result."""

import sys
from collections.abc import Iterable
from typing import Any

from ...frames.schemas import offered_type, unstorable
from ...model.clusters import needs_spark
from ...model.errors import Invalid
from ...model.types import Field
from ..channel import Channel
from ..copies import local_copy
from ..protocol import OnSpark, Output, Table, Written
from .session import Session, session_for

SPARK_LIBRARIES = ("pyspark", "pandas-on-spark")


def spark_library_of(kind: object) -> str | None:
    """Which of Spark's frames a class is, found without importing Spark."""
    module = getattr(kind, "__module__", None) or ""
    if not module.startswith("pyspark.") or getattr(kind, "__name__", None) != "DataFrame":
        return None
    return "pandas-on-spark" if module.startswith("pyspark.pandas") else "pyspark"


class SparkAccess:
    """Starts Spark on first use, so that a step that makes none pays nothing."""

    def __init__(self, on: OnSpark | None, modules: Iterable[str], channel: Channel) -> None:
        self._on, self._modules, self._channel = on, modules, channel
        self._session: Session | None = None

    def _cluster(self) -> OnSpark:
        if self._on is None:
            raise needs_spark("This code").quoting_nothing()
        return self._on

    def session(self) -> Any:
        if self._session is None:
            self._session = session_for(self._cluster(), self._channel)
        self.send_modules()
        return self._session.spark

    def send_modules(self) -> None:
        """Executors cannot import a branch's modules, so a function from one has to travel as its code."""
        if self._session is not None:
            from pyspark import cloudpickle

            for name in sys.modules.keys() & self._modules:
                cloudpickle.register_pickle_by_value(sys.modules[name])  # type: ignore[no-untyped-call]

    def read(self, table: Table, library: str) -> Any:
        spark = self.session()
        from .reading import read

        frame = read(spark, table, self._cluster().store)
        return frame.pandas_api() if library == "pandas-on-spark" else frame

    def on_this_machine(self, table: Table) -> Table:
        """For another kind of frame. A step on Spark is given no copies of the files in a store."""
        return local_copy(table, self._on.store if self._on else None)

    def write(self, frame: Any, output: Output) -> Written:
        self.session()
        from .writing import write

        if spark_library_of(type(frame)) == "pandas-on-spark":
            frame = _with_named_index(frame).to_spark()
        if frame.isStreaming:
            raise Invalid(
                "transform() returned a streaming frame, which has no end.", "Read it as a batch."
            ).quoting_nothing()
        offered = tuple(_offered(field) for field in frame.schema)
        return write(frame, offered, output, self._cluster(), self._channel)


def _with_named_index(frame: Any) -> Any:
    """As with pandas, a named index becomes the leading columns and an unnamed one is dropped."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(level=named) if named else frame


def _offered(field: Any) -> Field:
    from pyspark.errors import PySparkTypeError
    from pyspark.sql.pandas.types import to_arrow_type

    spelled = field.dataType.simpleString()
    try:
        if spelled != "variant":
            return Field(field.name, offered_type(to_arrow_type(field.dataType, timezone="UTC"), field.name))
    except PySparkTypeError:
        pass
    raise unstorable(field.name, spelled)
