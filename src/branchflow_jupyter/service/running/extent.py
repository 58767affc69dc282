"""Finds every copy, on any branch of any dataflow, that was made from datasets which are to be erased."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ...model import erasure
from ...model.definitions import Definitions
from ...model.erasure import Copy
from ...model.names import MAIN, Address
from ...model.rebuilds import Line
from ...state import erasing, renames
from ...state.erasing import Erasure
from ..core.branch_views import BranchView, every_view


@dataclass(frozen=True)
class Extent:
    erasure: Erasure
    erased: list[str]
    here: frozenset[str]
    """The datasets of the branch itself."""
    elsewhere: tuple[str, ...]
    """The addresses of those in other dataflows' production or drafts."""
    unprepared: tuple[list[str], list[str]]
    """Of each kind, those that would keep their rows."""

    def check(self) -> None:
        if any(self.unprepared):
            raise erasure.in_the_way(self.erased, *self.unprepared)


def extent_of(home: BranchView, after: Definitions, brought: Mapping[str, Line]) -> Extent | None:
    """None unless the rebuilds that `after` brings to the main branch `home` erase anything."""
    if not (home.branch.is_main and (erased := erasure.erasing(brought))):
        return None
    views = {each.branch.id: each for each in every_view(home.tx)} | {home.branch.id: home}
    mains = {each.dataflow.name.lower(): each for each in views.values() if each.branch.is_main}
    readers, dataflow_of = _readers(views, mains, home, after)

    def named(address: str) -> Iterator[Copy]:
        at = Address.parse(address)
        if view := mains.get((at.dataflow or home.dataflow.name).lower()):
            yield Copy(view.branch.id, (after if view is home else view.definitions).id_of(at.dataset))

    exempt = {copy for address in erasure.exempted(brought) - brought.keys() for copy in named(address)}
    copies = erasure.reached((copy for name in erased for copy in named(name)), readers, exempt)
    here, elsewhere, unprepared = set[str](), list[str](), (list[str](), list[str]())
    pivoting = False
    for view in mains.values():
        definitions = after if view is home else view.definitions
        made = (
            name for name, each in definitions.datasets.items() if Copy(view.branch.id, each.id) in copies
        )
        pivoting |= bool(named_by_values := erasure.named_by_values(definitions, made))
        for name, dataset in sorted(definitions.datasets.items()):
            if Copy(view.branch.id, dataset.id) not in copies:
                continue
            address = name if view is home else f"{view.dataflow.name}.{name}"
            here.add(name) if view is home else elsewhere.append(address)
            held, has_step = view.state.results.get(name), name in definitions.transformations
            keeps = erasure.keeps_old_rows(held, has_step=has_step) or (held and name in named_by_values)
            if address not in brought and keeps:
                unprepared[view is not home].append(address)
    recorded = Erasure(
        tuple((dataflow_of[copy.branch_id], copy) for copy in sorted(copies)), home.branch.id, pivoting
    )
    return Extent(recorded, erased, frozenset(here), tuple(elsewhere), unprepared)


def _readers(
    views: Mapping[int, BranchView], mains: Mapping[str, BranchView], home: BranchView, after: Definitions
) -> tuple[dict[Copy, set[Copy]], dict[int, int]]:
    """Who reads or has read each copy, with the dataflow of each branch."""
    dataflow_of = {key: each.dataflow.id for key, each in views.items()}
    called = {
        (each, name): ids
        for each in set(dataflow_of.values())
        for name, ids in renames.ids_once_called(home.tx, each).items()
    }
    for name, dataset in after.datasets.items():
        called.setdefault((home.dataflow.id, name), set()).add(dataset.id)
    main_ids = {each.dataflow.id: each.branch.id for each in mains.values()}
    siblings = {(each.dataflow.id, each.branch.name): key for key, each in views.items()}
    reads = [
        (home.branch.id, step.name, each) for step in after.transformations.values() for each in step.inputs
    ]
    for key, view in views.items():
        reads += (
            (key, step.name, each)
            for step in view.definitions.transformations.values()
            for each in step.inputs
        )
    for dataflow_id, branch_id, published, name, read, _ in erasing.recorded_reads(home.tx):
        # A run on main that published nothing, such as a rehearsal, has left no more than a branch that is gone.
        branch_id = branch_id if published or branch_id != main_ids[dataflow_id] else -branch_id
        dataflow_of[branch_id] = dataflow_id
        reads.append((branch_id, name, read))

    def copies(branch_id: int, name: str) -> list[Copy]:
        return [Copy(branch_id, each) for each in called.get((dataflow_of[branch_id], name), [name])]

    readers: dict[Copy, set[Copy]] = defaultdict(set)
    for branch_id, name, read in set(reads):
        at, dataflow_id = Address.parse(read), dataflow_of[branch_id]
        library = mains.get((at.dataflow or "").lower())
        # A branch that is gone had at least what it inherited.
        source = (
            siblings.get((dataflow_id, at.branch or MAIN), main_ids[dataflow_id]) if at.branch else branch_id
        )
        for copy in copies(library.branch.id if library else source, at.dataset):
            readers[copy].update(copies(branch_id, name))
    for (dataflow_id, _), ids in called.items():
        others = [key for key, each in dataflow_of.items() if each == dataflow_id and key != main_ids[each]]
        for each in ids:
            readers[Copy(main_ids[dataflow_id], each)].update(Copy(key, each) for key in others)
    return readers, dataflow_of
