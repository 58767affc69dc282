"""Which of a branch's rows still belong to it when its definitions change."""

from collections.abc import Callable, Collection
from enum import Enum, auto

from . import rebuilds
from .definitions import Definitions
from .results import Result


class Act(Enum):
    """The ways in which definitions change."""

    EDIT = auto()
    RESTORE = auto()
    UPDATE = auto()
    """Production's definitions come into a branch. So does the start of a revert."""
    MERGE = auto()


def belongs(result: Result, name: str, definitions: Definitions, *, in_production: bool = False) -> bool:
    """Whether `result` can be the rows of `name`.

    A source never shows a step's rows, nor a step a source's. Production is the exception, because it lets go of no
    rows: the run or the arrival that comes with the change takes them over.
    """
    if (dataset := definitions.datasets.get(name)) is None:
        return name in definitions.transformations and not result.schema
    if result.generation != dataset.generation:
        line = rebuilds.pending(dataset, result.generation)
        if line is None or not rebuilds.can_be_executed(line):
            return False
    elif result.mode is not dataset.mode:
        return False
    if in_production or definitions.orphaned(name):
        return True
    return result.recipe is None if dataset.source else not result.imported


def let_go(
    before: Definitions,
    after: Definitions,
    names: Collection[str],
    held: Callable[[str], Result | None],
    act: Act,
    *,
    in_production: bool = False,
) -> set[str]:
    """Those of the changed `names` whose rows, history and columns the branch gives up.

    A dataset that is new starts empty, whatever an earlier one of its name left. Only a restore leaves rows where they
    are while nothing bears their name, so that restoring the later version finds them again.
    """

    def goes(name: str) -> bool:
        if act is not Act.RESTORE and not (before.defines(name) and after.defines(name)):
            return True
        if not after.defines(name):
            return False
        if (rows := held(name)) is None:
            if (
                (was := before.datasets.get(name))
                and was.source
                and not was.origin
                and name in after.transformations
            ):
                return True  # The columns that were declared for a source do not bind a step.
            # It may have been lent the columns of another generation.
            return name in after.rebuilt and name in rebuilds.brought_by(before, after)
        return not belongs(rows, name, after, in_production=in_production)

    return set(filter(goes, names))
