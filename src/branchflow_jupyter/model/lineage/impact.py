"""What a change reaches, and which of that it breaks."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from ..definitions import Check, Language, Transformation
from ..errors import Refused, listed
from ..types import Schema
from .findings import Reached
from .outlook import Outlook, Reader, dataflow_of

_MOST_NOTES = 10


def readers_below(outlook: Outlook, addresses: Iterable[str]) -> list[Reader]:
    """The steps and checks that read these datasets, however indirectly, the nearest first."""
    found: dict[tuple[str, str], Reader] = {}
    seen = set(waiting := sorted(addresses))
    for address in waiting:
        for reader in outlook.readers_of(address):
            found[reader.code.kind, reader.address] = reader
            if isinstance(reader.code, Transformation) and reader.address not in seen:
                seen.add(reader.address)
                waiting.append(reader.address)
    return list(found.values())


def impact(before: Outlook, after: Outlook, changed: Collection[str]) -> list[Reached]:
    """What reads the `changed` datasets. One that was broken before is not broken by the change."""
    reshaped = [
        each for each in changed if not after[each].known or after[each].layout != before[each].layout
    ]
    below = readers_below(after, reshaped)
    touched = {*reshaped, *(each.address for each in below if isinstance(each.code, Transformation))}
    return [_judged(before, after, reader, touched) for reader in readers_below(after, changed)]


def _judged(before: Outlook, after: Outlook, reader: Reader, touched: Collection[str]) -> Reached:
    """`touched` are the datasets whose columns may differ between the two."""
    reached = Reached(reader.code.kind, reader.address)
    if problem := after.problem_of(reader):
        return reached if _failed(before, reader) else replace(reached, problem=_without_guess(problem))
    inputs = [each for each in after.inputs_of(reader).values() if each in touched]
    if not all(after[each].known for each in inputs):
        reached = replace(reached, undecided=True)
    if not (inputs and _is_in(before, reader)) or _has_known_columns(after, reader):
        return reached
    # What keeps it from being sure, such as a secret or another input that has yet to run, is the same on both sides.
    was, will = _offered(before, reader), _offered(after, reader)
    if isinstance(was, tuple) and will is not None:
        fails = isinstance(will, str) and not reached.undecided
        return replace(reached, problem=_without_guess(str(will))) if fails else reached
    for address in (each for each in inputs if after[each].known and not _failed(before, reader)):
        kept = {(name.lower(), type_) for name, type_ in after[address].layout}
        if lost := [name for name, type_ in before[address].layout if (name.lower(), type_) not in kept]:
            python = isinstance(reader.code, Transformation) and reader.code.language is Language.PYTHON
            who = "Python" if python else "SQL that cannot be bound"
            why = f"{who} counts as using every column, and {address!r} loses or changes {listed(lost)}."
            return replace(reached, problem=why, presumed=True, undecided=False)
    return reached


def _has_known_columns(outlook: Outlook, reader: Reader) -> bool:
    return isinstance(reader.code, Transformation) and outlook[reader.address].known


def _offered(outlook: Outlook, reader: Reader) -> Schema | str | None:
    query = outlook.query(reader)
    return outlook.binder.columns(query) if query else None


def _without_guess(problem: str) -> str:
    """A name that has gone was not mistyped."""
    return problem.partition(" Did you mean")[0]


def _is_in(outlook: Outlook, reader: Reader) -> bool:
    """Whether it has that very code there."""
    if isinstance(code := reader.code, Check):
        return reader in outlook.checks_on(outlook.beside(reader.address, code.on))
    return outlook.step(reader.address) == reader


def _failed(before: Outlook, reader: Reader) -> bool:
    return _is_in(before, reader) and before.problem_of(reader) is not None


def cannot_run(outlook: Outlook, readers: Iterable[Reader]) -> tuple[str, ...]:
    """A sentence for each that is sure to fail."""
    return _capped(
        [
            f"{'The check ' * isinstance(each.code, Check)}{each.address!r} cannot run as it is. {problem}"
            for each in readers
            if (problem := outlook.problem_of(each))
        ]
    )


def broken_by_saving(before: Outlook, after: Outlook, *names: str) -> tuple[str, ...]:
    """A sentence for each step or check downstream that the new code of `names` breaks."""
    reshaped = [
        name
        for name in names
        if (was := before[name]).exists
        and after[name].known
        and not (was.known and was.layout == after[name].layout)
    ]
    if not reshaped:
        return ()
    return _capped(
        [
            f"{'Once merged, this' if dataflow_of(each.name) else 'This'} {'may break' if each.presumed else 'breaks'} "
            f"{each.title}. {each.problem}"
            for each in impact(before, after, reshaped)
            if each.problem
        ]
    )


def _capped(notes: list[str]) -> tuple[str, ...]:
    more = len(notes) - _MOST_NOTES
    return (*notes[:_MOST_NOTES], *([f"The same goes for {more:,} more."] if more > 0 else []))


def broken_elsewhere(reached: Iterable[Reached]) -> list[Reached]:
    return [each for each in reached if each.problem and dataflow_of(each.name)]


def check_breaks_no_reader(request_id: int, reached: Sequence[Reached]) -> None:
    if broken := broken_elsewhere(reached):
        raise Refused(
            "\n".join(
                [
                    f"Request {request_id} would break what other dataflows read, so nothing was merged.",
                    *_capped([f"  {each.title}: {each.problem}" for each in broken]),
                ]
            ),
            "Keep what they read for now, or approve with `--break-readers`, which tells their owners.",
        ).quoting_nothing()
