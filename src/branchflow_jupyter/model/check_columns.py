"""Whether a one-line check fits the columns of its dataset."""

from .check_edits import edit_of
from .definitions import Check
from .names import find
from .types import Kind, Schema
from .unit_tests.values import check_fits

_ROUNDED = (Kind.INTEGER, Kind.LONG, Kind.DECIMAL, Kind.DATE, Kind.TIMESTAMP)


def check_columns(check: Check, schema: Schema) -> None:
    """Refuses one of the four where SQL would misread it.

    SQL takes a dataset's name for its whole row, and rounds a text to the type that it is compared with.
    """
    edit, fields = edit_of(check), {field.name: field for field in schema}
    for name in filter(None, (*(edit.not_null or ()), *(edit.unique or ()), edit.column)):
        field = fields[find("column", name, fields)]
        for value in edit.accepted or () if field.type.kind in _ROUNDED else ():
            check_fits(value, field)
