"""The picture of a watched folder."""

from ..api.watches import WatchInfo
from .drawing import draw
from .picture import Picture


@draw.register
def _watch(info: WatchInfo) -> Picture:
    tally = ", ".join(f"{count:,} {state}" for state, count in info.counts.items())
    picture = Picture().title(f"{info.name} watches {info.pattern}", tally)
    if info.trouble:
        return picture.warning(info.trouble)
    if not info.counts:
        return picture.note("No file matches yet.")
    rows = ((each.name, each.size, ": ".join(filter(None, (each.state, each.why)))) for each in info.files)
    picture.table(("file", "bytes", "state"), rows)
    if more := sum(info.counts.values()) - len(info.files):
        picture.note(f"… and {more:,} more")
    if not info.takes_unasked:
        picture.note(
            f"The watch is production's. This branch takes files only with `%run_transform {info.name}`."
        )
    return picture
