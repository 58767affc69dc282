"""The settings that rows already written have fixed."""

from dataclasses import dataclass

from .definitions import Dataset, Mode, Sensitivity
from .errors import Refused
from .modes import refresh_of


@dataclass(frozen=True)
class Deployed:
    """A dataset as production has it."""

    dataset: Dataset
    level: Sensitivity


def check_mode(dataset: Dataset, written_as: Mode | None) -> None:
    if written_as is not None and written_as is not dataset.mode:
        raise Refused(
            f"{dataset.name!r} is in {written_as} mode, which was fixed when it was first written.",
            f"Keep `--mode {written_as}`, or choose the mode anew with `%dataset rebuild {dataset.name}`.",
        )


def check_dating(dataset: Dataset, written_as: Dataset | None) -> None:
    """A batch's time and a column's cannot be put in one order."""
    versions = written_as and refresh_of(written_as.mode).keeps_versions and written_as.mode is dataset.mode
    if written_as and versions and bool(written_as.latest_by) != bool(dataset.latest_by):
        by = repr(written_as.latest_by) if written_as.latest_by else "the times of their batches"
        raise Refused(
            f"The versions in {dataset.name!r} are dated by {by}, which was fixed when it was first written.",
            f"Leave `--latest-by` as it was, or choose it anew with `%dataset rebuild {dataset.name}`.",
        )


def check_sensitivity(
    dataset: Dataset, earlier: Dataset | None, deployed: Deployed | None, *, has_inputs: bool, by_hand: bool
) -> None:
    changed = dataset.sensitivity != (earlier.sensitivity if earlier else None)
    if has_inputs:
        if by_hand and changed and dataset.sensitivity:
            raise Refused(
                f"The sensitivity of {dataset.name!r} is the highest of its inputs', and cannot be set by hand.",
                "Set it on the source or the extractor that the rows come from.",
            )
    elif (
        deployed
        and (changed or earlier is None)
        and dataset.sensitivity != deployed.dataset.sensitivity
        and (dataset.sensitivity or Sensitivity.INTERNAL) != deployed.level
    ):
        raise Refused(
            f"{dataset.name!r} is {deployed.level} in production, which fixes its sensitivity.",
            "Put the rows in a new dataset of the level that they need.",
        )
