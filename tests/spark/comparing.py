"""Compares what two engines gave."""

import math


def same(left, right, *, loosely=False):
    """With `loosely`, floats may differ as sums do when their terms meet in another order."""
    if isinstance(left, float) and isinstance(right, float):
        if loosely and math.isclose(left, right, rel_tol=1e-12, abs_tol=1e-12):
            return True
        return repr(left) == repr(right)
    if isinstance(left, dict) and isinstance(right, dict):
        return same(list(left.items()), list(right.items()), loosely=loosely)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(
            same(*pair, loosely=loosely) for pair in zip(left, right, strict=True)
        )
    return left == right


def differences(expected, found, *, ordered=False, loosely=False):
    """For each column that differs, the first pair of values that do."""
    assert found.schema == expected.schema
    assert found.num_rows == expected.num_rows
    left, right = (
        table.to_pylist() if ordered else sorted(table.to_pylist(), key=repr) for table in (expected, found)
    )
    return {
        name: (mine[name], theirs[name])
        for mine, theirs in reversed(list(zip(left, right, strict=True)))
        for name in mine
        if not same(mine[name], theirs[name], loosely=loosely)
    }
