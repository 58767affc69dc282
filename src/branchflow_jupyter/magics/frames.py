"""A frame shows its rows with no regard for their sensitivity, so one that a magic returns is shown by us."""

import weakref
from typing import Any

from IPython.display import display

from ..arguments import arg
from ..client import Rows
from ..client.outputs import metadata_quoting

EXACT = arg(
    "--exact", "give pandas dates and decimals as Arrow types, as a step gets them", action="store_true"
)


def guarded(shell: Any, frame: Any, rows: Rows) -> Any:
    """`frame`, which holds `rows`. Sensitive ones show as a live grid, until the user names or reshapes the frame."""
    formatters, key, shape = shell.display_formatter, id(frame), frame.shape

    def show_live(shown: Any) -> None:
        named = any(value is shown for name, value in shell.user_ns.items() if not name.startswith("_"))
        if named or shown.shape != shape:
            del printers[key]
            display(shown)
        else:
            display(rows)

    if rows.row_set.sensitivity.storable:
        printers = formatters.mimebundle_formatter.singleton_printers
        printers[key] = lambda _: ({}, metadata_quoting(rows.sources))
    else:
        printers = formatters.ipython_display_formatter.singleton_printers
        printers[key] = show_live
    weakref.finalize(frame, printers.pop, key, None)
    return frame
