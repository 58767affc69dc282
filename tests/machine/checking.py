"""What must hold after an operation, and at the end."""

from collections import Counter
from itertools import combinations
from typing import NamedTuple

from branchflow_jupyter import BranchflowError
from branchflow_jupyter.api.folders import ExportFolder

from ..support import catalog
from .model.definitions import FETCHED, input_of, upstream
from .model.tables import rows_of_file
from .product import first_name, names_in, rows_in, text_of


class Seen(NamedTuple):
    """A dataset as a branch shows it."""

    freshness: str
    inherited: bool = False
    rows: list | None = None
    columns: frozenset | None = None
    token: str | None = None
    name: str | None = None


def same(what, got, expected):
    assert got == expected, f"{what}\n  product: {got}\n  model:   {expected}"


def look_at(product, address):
    branch, seen = product.branches[address], {}
    for each in branch.datasets():
        seen[first_name(each.name)] = Seen(str(each.freshness), name=each.name)
        if each.freshness != "not run":
            handle = branch.rows(each.name)
            columns = frozenset(column.name for column in handle.columns if not column.retired)
            rows, token = product.rows(handle), handle.row_set.token
            seen[first_name(each.name)] = Seen(
                str(each.freshness), each.origin.inherited, rows, columns, token, each.name
            )
    return seen


def expected_of(branch, name):
    called = names_in(branch).get(name, name)
    if not (table := branch.read(name)):
        return Seen("not run", name=called)
    freshness = "stale" if branch.is_stale(name) else "up to date"
    return Seen(freshness, name not in branch.own, sorted(table.rows, key=repr), table.columns, name=called)


def check_datasets(branch, seen):
    same(f"The datasets of {branch.address}", sorted(seen), sorted(branch.definitions))
    for name, got in seen.items():
        same(f"{name} on {branch.address}", got._replace(token=None), expected_of(branch, name))


def check_export_applies_as_no_change(handle):
    files = handle.link.call(ExportFolder(handle.ref)).write
    applied = handle.apply_files(files, dry_run=handle.info().role == "production")
    same(f"Applying the export of {handle.ref} did {applied}", applied.changes_anything, False)


def check_code(branch, handle):
    expected = {
        name: text_of(each.code, names_in(branch)) for name, each in branch.definitions.items() if each.code
    }
    got = {first_name(each.name): each.code.strip() for each in handle.transformations()}
    same(f"The code of {branch.address}", got, expected)


def check_up_to_date_equals_a_recomputation(branch, seen):
    for name, each in branch.definitions.items():
        if each.code and not each.append and seen[name].freshness == "up to date":
            read = seen.get(each.code.input, Seen("up to date", rows=[], columns=frozenset()))
            rows = each.code.apply(read.rows, read.columns, branch.variables)
            same(f"{name} on {branch.address}, recomputed", seen[name].rows, sorted(rows, key=repr))


def check_data_ids(branch, data_ids, rows_of):
    """`rows_of` has the rows of each data id so far. No other rows may get it, and a step keeps it where it must."""
    for name, table in branch.own.items():
        if table.used is not None and name in branch.definitions:
            rows, what = sorted(table.rows, key=repr), f"{name} on {branch.address}"
            same(f"The data id of {what}", data_ids.get(name), table.data)
            same(f"The rows with the data id of {what}", rows_of.setdefault((name, table.data), rows), rows)


def check_keys(branch, seen):
    """One row for each key or, in a history, versions that never overlap. This trusts no model."""
    for name, each in seen.items():
        for one, other in combinations(each.rows or (), 2) if branch.definitions[name].keyed else ():
            apart = any(a.valid_to and a.valid_to <= b.valid_from for a, b in ((one, other), (other, one)))
            assert one.k != other.k or apart, f"{name} on {branch.address} has both {one} and {other}"


def check_no_empty_retired_column(branch, handle):
    """In a keyed dataset, later batches can have replaced all the rows that filled one."""
    for name in [each.name for each in handle.datasets() if each.freshness != "not run"]:
        if branch.definitions[first_name(name)].keyed:
            continue
        rows = handle.rows(name)
        for column in [column.name for column in rows.columns if column.retired]:
            assert rows.to_arrow()[column].drop_null(), f"{name} was deployed with the retired {column}"


def check_held_rows(handle, expected):
    """Whether they are still kept. If they are, they must be the same."""
    try:
        same("Rows that were held", rows_in(handle.to_arrow()), expected)
    except BranchflowError as error:
        if "no longer kept" not in error.message:
            raise
        return False
    return True


def check_at_rest(product, world):
    same("What verify finds", product.faults(), ())
    tables = catalog(product.home)
    try:
        for dataflow in product.dataflows:
            if (main := world.branches[f"{dataflow}/main"]).deployed:
                names = [name for _, name in tables.list_tables(dataflow)]
                same(
                    f"The catalog of {dataflow}",
                    sorted(names),
                    sorted(names_in(main).get(name, name) for name in main.own),
                )
                for name in names:
                    rows = rows_in(tables.load_table((dataflow, name)).scan().to_arrow())
                    same(
                        f"{dataflow}.{name} in the catalog",
                        rows,
                        sorted(main.own[first_name(name)].rows, key=repr),
                    )
    finally:
        tables.engine.dispose()


class Promises:
    """Every imported row lands exactly once. This follows the keys alone, and trusts no model of batches."""

    def __init__(self):
        self.again = Counter()
        self.owed = {}
        """For an append step in production and its way back to a source, the keys imported there since."""

    def note(self, world, operation):
        verb, address, arguments, options = operation
        ways = {way for branch in world.branches.values() if branch.deployed for way in _ways(branch)}
        drops = address.endswith("/main") and (
            verb in ("restore_dataset", "drop_batch") or options.get("overwrite")
        )
        self.owed = {way: set() if drops else self.owed.get(way, set()) for way in ways}
        if verb == "import_file":
            name, _, file = arguments
            keys = [row.k for row in rows_of_file(file) if row.k < FETCHED]
            self.again.update(keys if options.get("again") else ())
            for way, owed in self.owed.items():
                if way[-1] == (address, name):
                    owed |= {k for k in keys if k % 2}  # No step leaves out an odd key.

    def check(self, seen):
        for address, datasets in seen.items():
            for name, each in datasets.items():
                for k, count in Counter(row.k for row in each.rows or ()).items():
                    assert k >= FETCHED or count <= 1 + self.again[k], f"{name} on {address} repeats {k}"
        for way, owed in self.owed.items():
            if all(seen[address][name].freshness == "up to date" for address, name in way):
                address, name = way[0]
                lost = owed - {row.k for row in seen[address][name].rows}
                assert not lost, f"{name} on {address} never got {lost}"


def _ways(branch):
    for name, each in branch.definitions.items():
        if each.append and input_of(branch.definitions, name):
            *near, last = upstream(branch.definitions, name)
            home, last = branch.home_of(last)
            far = [(home.address, other) for other in upstream(home.definitions, last)]
            yield (*((branch.address, other) for other in near), *far)
