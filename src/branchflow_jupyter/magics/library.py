"""`%library`."""

from argparse import Namespace

from ..api.library import LibraryEntry
from ..arguments import arg, many
from ..model.errors import counted
from ..widgets.drawing import Listing, Message
from .grammar import Magic
from .session import Session

library = Magic("%library", "datasets that any dataflow may read, as DATAFLOW.NAME")


@library.verb(
    "",
    arg("words", "words to find in names, labels and descriptions", nargs="*"),
    many("--label", "LABEL", "only datasets with these labels", dest="labels", completes="labels"),
)
def _search(session: Session, args: Namespace) -> object:
    """Search the library: `%library [WORDS] [--label LABEL]`."""
    return Listing(
        session.project.library(*args.words, labels=args.labels or ()),
        ("dataset", "about", "labels", "class", "sensitivity", "owner", "rows", ""),
        _row,
        empty="Nothing in the library matches."
        if args.words or args.labels
        else "The library is empty. `%dataset reference NAME` adds to it.",
    )


def _row(entry: LibraryEntry) -> tuple[object, ...]:
    about = ": ".join(filter(None, (entry.title, entry.description)))
    state = "orphaned" * entry.orphaned + ", not referenced" * (not entry.referenced)
    return (
        entry.name,
        about,
        ", ".join(entry.labels),
        entry.classification or "",
        entry.sensitivity,
        entry.owner,
        entry.row_count,
        state,
    )


@library.verb("labels")
def _labels(session: Session, _: Namespace) -> object:
    """List the labels in use across the project."""
    return Listing(
        session.project.labels(),
        ("label", "datasets"),
        lambda label: (label.name, ", ".join(label.datasets)),
        empty="No dataset has a label. Give one with `--label`.",
    )


@library.verb("rename-label", arg("old", "the label", completes="labels"), arg("new", "its new name"))
def _rename(session: Session, args: Namespace) -> object:
    """Rename a label across the project."""
    label = session.project.rename_label(args.old, args.new)
    return Message(f"Renamed {args.old} to {args.new} on {counted(len(label.datasets), 'dataset')}.")


@library.verb("remove-label", arg("name", "the label", completes="labels"))
def _remove(session: Session, args: Namespace) -> object:
    """Remove a label across the project."""
    return Message(
        f"Removed {args.name} from {counted(len(session.project.remove_label(args.name).datasets), 'dataset')}."
    )
