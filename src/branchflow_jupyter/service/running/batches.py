"""Guards the batch that a replace source holds until every append step in production has taken it."""

from ...model.definitions import Mode
from ...model.errors import Refused, listed
from ...model.plan import fed_by
from ...model.reading import Reading
from ..core.branch_views import BranchView, every_view


def threatened_batch(view: BranchView, feed: Reading) -> Refused | None:
    """The refusal to write over `feed`, if an append step of any dataflow has yet to take its rows."""
    if view.role != "production" or feed.mode is Mode.APPEND or not (feed.result and feed.result.row_count):
        return None
    readers = [(view, feed.name, "")]
    if feed.name in view.listed():
        address = f"{view.dataflow.name}.{feed.name}"
        others = (other for other in every_view(view.tx) if other.role == "production")
        readers += [
            (other, address, f"{other.dataflow.name}.")
            for other in others
            if not other.dataflow.sandbox or view.dataflow.sandbox
        ]
    behind = [
        prefix + name
        for reader, known_as, prefix in readers
        for name in fed_by(reader.definitions, [known_as])
        if feed.result.batch > (held.taken.batch if (held := reader.state.results.get(name)) else 0)
    ]
    if not behind:
        return None
    return Refused(
        f"{listed(behind)} has yet to take the batch that {feed.name!r} holds. Writing over it would lose it.",
        f"Run `%run_transform {behind[0].rpartition('.')[2]}` first, or pass `--overwrite` to drop the batch.",
    )


def check_no_batch_is_lost(view: BranchView, feed: Reading) -> None:
    if refusal := threatened_batch(view, feed):
        raise refusal
