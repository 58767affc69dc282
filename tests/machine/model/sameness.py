"""When a replace step's new rows count as those that it had, so that its readers stay up to date.

That can rest on the bytes of files, which the model does not have. So it says where the manual leaves no doubt.
Elsewhere it goes by the data id that the product gave, which the machine lets stand only for equal rows.
"""

from collections import Counter
from dataclasses import replace

from .definitions import CARRIED


def identified(branch, name, table, *, forced, direct):
    """`table`, which the step has just computed, with its `data`. It is `direct` if no earlier batch came between."""
    world, code = branch.world, branch.definitions[name].code
    read, recipe = branch.read(code.input), branch.recipe(name)
    used = ("k", code.reads, *CARRIED * code.carries)
    table = replace(table, used=Counter(tuple(getattr(row, each) for each in used) for row in read.rows))
    # A result that is reused comes with its own data id.
    making = name, recipe[:2], tuple(sorted(read.rows, key=repr)), read.columns
    is_new, world.made = making not in world.made, world.made | {making}
    last = branch.read(name) or (branch.production and branch.production.own.get(name))
    if (
        is_new
        and direct
        and last
        and last.used is not None
        and (why := _why_kept(branch, name, table, last, forced))
    ):
        world.cases |= {why}
        return replace(table, data=last.data)
    data, rows = world.data_ids.get((branch.address, name), (None, None))
    return replace(table, data=data if rows == sorted(table.rows, key=repr) else recipe)


def _why_kept(branch, name, table, last, forced):
    code, values, _ = branch.recipe(name)
    if last.recipe[0].python or any(each.code and each.code.python for each in branch.definitions.values()):
        return None
    if (code, values, table.used) == (*last.recipe[:2], last.used) and not forced:
        return "keep a result whose input changed"
    one_file = len(table.rows) == 1 and not branch.world.has_partitions
    if one_file and (table.rows, code.columns) == (last.rows, last.columns):
        return "write the same rows again"
    return None
