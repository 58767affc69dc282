"""Goes through a low-code query a stage at a time, so that an error can name its step."""

from collections import Counter

from ..model.definitions import sql_of
from ..model.errors import BranchflowError, Problem, Refused
from ..model.places import without_places
from ..model.types import Field, Schema
from . import duck
from .channel import Channel
from .duck_types import offered_type
from .macros import create_macros
from .protocol import StagesTraced, TraceStages
from .variables import bound


def trace(job: TraceStages, _: Channel) -> StagesTraced:
    schemas: list[Schema] = []
    try:
        with duck.session(job.confinement, job.sql.inputs) as connection:
            create_macros(connection, job.sql.code, job.sql.macros, job.sql.variables)
            for count in range(1, len(job.stages) + 1):
                schemas.append(_columns_after(connection, job, sql_of(job.stages[:count])))
    except BranchflowError as error:
        # The line that DuckDB points at is of compiled SQL, which the author never wrote.
        message = without_places(error.message)
        title = job.stages[len(schemas)].title
        hint = error.hint and error.hint.replace("the SQL", "the step")
        discreet = message if error.discreet == error.message else error.discreet
        return StagesTraced(
            tuple(schemas),
            Problem(
                type(error).__name__,
                f"{title}: {message}",
                hint,
                f"{title}: {discreet}" if discreet else title,
            ),
        )
    return StagesTraced(tuple(schemas))


def _columns_after(connection: duck.Connection, job: TraceStages, code: str) -> Schema:
    code, parameters = bound(connection, code, job.sql.variables)
    described = connection.execute(f"describe (\n{code}\n)", parameters or None).fetchall()
    schema = tuple(
        Field(name, offered_type(connection.sqltype(type_), name, for_display=True))
        for name, type_, *_ in described
    )
    # Inside a query, DuckDB would quietly number the second of two such columns.
    for name, count in Counter(field.name.lower() for field in schema).items():
        if count > 1:
            raise Refused(
                f"It gives two columns called {name!r}.",
                "Rename one of them, or leave it out with `select`, first.",
            ).quoting_nothing()
    if job.execute:
        connection.execute(f"select max(hash(columns(*))) from (\n{code}\n)", parameters or None).fetchall()
    return schema
