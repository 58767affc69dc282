"""What becomes of a pandas frame's index."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

Column = tuple[str, pd.Series]
_ROWS_COMPARED, _COLUMNS_COMPARED = 100, 20
_LEFT_OUT = (
    "{} has no name, so it was left out. "
    "Keep it with `.rename_axis({})`, or drop it with `.reset_index({}drop=True)`."
)


def index_columns(index: pd.Index, columns: Sequence[Column], notes: list[str]) -> list[Column]:
    """The named levels that are not also among `columns`."""
    # pandas takes a level's number for a name first, if a level has that name.
    numbered = index.set_names([None] * index.nlevels)
    kept = []
    for level, name in enumerate(index.names):
        values = numbered.get_level_values(level)
        if name is None:
            if not _counts_rows(values):
                notes.append(_note(level, index.nlevels))
            continue
        series = pd.Series(values)
        if not any(
            series.equals(other.reset_index(drop=True)) for each, other in columns if each == str(name)
        ):
            kept.append((str(name), series))
    return kept


def _note(level: int, levels: int) -> str:
    if levels == 1:
        return _LEFT_OUT.format("The frame's index", "'name'", "")
    return _LEFT_OUT.format(f"Level {level} of the frame's index", "[…]", f"level={level}, ")


def _counts_rows(values: pd.Index) -> bool:
    """Whether they run from 0 with no gap, in any order, as they do after a sort or a `concat`."""
    if not len(values) or (isinstance(values, pd.RangeIndex) and (values.start, values.step) == (0, 1)):
        return True
    return _are_below(values, len(values)) and bool(np.bincount(values.to_numpy(np.int64)).all())


def _are_below(values: pd.Index, count: int) -> bool:
    whole = pd.api.types.is_integer_dtype(values) and not values.hasnans
    return whole and bool(len(values) and values.min() >= 0 and values.max() < count)


def without_row_numbers(frame: pd.DataFrame, inputs: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """`frame`, renumbered if its index only says where each row was in one of `inputs`.

    What a filter leaves of the row numbers looks just like years or ids. Only the rows themselves can tell.
    """
    if list(frame.index.names) != [None] or _counts_rows(frame.index):
        return frame
    return frame.reset_index(drop=True) if any(_was_taken_from(each, frame) for each in inputs) else frame


def _was_taken_from(source: pd.DataFrame, frame: pd.DataFrame) -> bool:
    if not _are_below(frame.index, len(source)):
        return False
    sample = _spread(frame)
    there, elsewhere = source.take(sample.index), _spread(source)
    shared = [(series, name) for name, series in sample.items() if name in source.columns]
    telling = [
        _texts(series) == _texts(there[name])
        for series, name in shared[:_COLUMNS_COMPARED]
        # A column with one value throughout would match at any place.
        if len({*_texts(there[name]), *_texts(elsewhere[name])}) > 1
    ]
    # The step may have given some columns new values.
    return bool(telling) and 2 * sum(telling) >= len(telling)


def _spread(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:: len(frame) // _ROWS_COMPARED + 1]


def _texts(series: pd.Series) -> list[str]:
    """Values of any type can be compared this way, nulls and lists among them."""
    return list(map(str, series.tolist()))
