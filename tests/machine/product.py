"""The model's operations, done to a real project."""

import contextlib
import re
from dataclasses import replace
from datetime import datetime, timedelta

import pyarrow as pa

from branchflow_jupyter import BranchflowError, Refused, RunFailed, connect
from branchflow_jupyter.api.folders import ExportFolder
from branchflow_jupyter.api.requests import PreviewUpdate
from branchflow_jupyter.model.folders.reading import read_folder
from branchflow_jupyter.model.folders.writing import files_of
from branchflow_jupyter.service.core.branch_views import locate
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify
from branchflow_jupyter.state import results

from .model.definitions import FETCHED
from .model.edits import choice_of
from .model.keyed import VALIDITY, Keyed
from .model.tables import Row, columns_of_file, rows_of_file
from .model.world import DATAFLOWS, VARIABLES


def first_name(name):
    """The model knows a dataset by that, and a rename only adds to it."""
    return name.partition("__")[0]


def names_in(branch):
    """What a branch of the model calls its datasets now."""
    return {name: f"{name}__{each.called}" for name, each in branch.definitions.items() if each.called}


def text_of(code, names):
    """SQL is one line, so that any two edits of it conflict."""
    code = replace(code, input=names.get(code.input, code.input))
    if code.python:
        return _python(code)
    value = f"{code.reads} + {'$' * isinstance(code.add, str)}{code.add}"
    value = f"plus({value.replace(' + ', ', ')})" if code.odd_only else value
    value = f"if(k % 5 = 0, error('picky'), {value})" if code.picky else value
    fetched = f"(select ({FETCHED} + $day)::bigint as k, $day::bigint as v where $day > 0)"
    return (
        f"select k, ({value})::bigint as {code.writes}{', 1::bigint as note' * code.note}{', t, gone' * code.carries} "
        f"from {code.input or fetched} as input{' where k % 2 = 1' * code.odd_only}"
    )


def _python(code):
    """All that varies is in one line here too."""
    value = f"pl.col({code.reads!r}).add({code.add}).cast(pl.Int64).alias({code.writes!r})"
    columns = f"'k', {value}" + ", 't', 'gone'" * code.carries + ", note=pl.lit(1, pl.Int64)" * code.note
    rows = code.input + ".filter(pl.col('k') % 2 == 1)" * code.odd_only
    parameters = f"{code.input}: pl.DataFrame" + f", *, {code.add}" * isinstance(code.add, str)
    return f"import polars as pl\ndef transform({parameters}): return {rows}.select({columns})"


def rows_in(table):
    """The times at which batches entered are numbered from 1, as the model has them."""
    rows = table.to_pylist()
    times = sorted({row[each] for row in rows for each in VALIDITY if isinstance(row.get(each), datetime)})
    number = {time: position for position, time in enumerate(times, 1)}
    return sorted((Row(**{name: number.get(v, v) for name, v in row.items()}) for row in rows), key=repr)


def _options_of(mode):
    if not isinstance(mode, Keyed):
        return {"mode": "append" if mode else "replace"}
    given = {"latest_by": "t", "deleted_when": "gone", "close_missing": True}
    options = {name: value for name, value in given.items() if getattr(mode, name)}
    return {"mode": "history" if mode.history else "upsert", "key": "k", **options}


class Product:
    def __init__(self, home):
        self.home, self.project, self.folder = home, connect(home, "ann"), Project(home)
        self.dataflows = {name: self.project.create_dataflow(name) for name in DATAFLOWS}
        self.branches = {f"{name}/main": dataflow.main for name, dataflow in self.dataflows.items()}
        for main in self.branches.values():
            main.macro("plus", "create macro plus(value, more) as value + more")
            for name, value in VARIABLES.items():
                main.set_variable(name, value)
        self.approved = {name: [] for name in DATAFLOWS}
        self.imported, self.known_rows, self.hint, self.saves = set(), {}, None, 0
        self.names = {}
        """Of the renamed datasets on the branch of the operation in hand."""
        self.conflicts = set()
        """Those that the last operation met."""

    def close(self):
        self.folder.close()

    def do(self, verb, address, names, *arguments, **options):
        self.conflicts, self.names, branch = set(), names, self.branches[address]
        if verb == "run":
            arguments = [re.sub(r"\w+", lambda name: names.get(name[0], name[0]), each) for each in arguments]
        elif arguments and verb != "create_branch":
            arguments = (names.get(arguments[0], arguments[0]), *arguments[1:])
        if verb in ("set_variable", "reset", "clone", "discard", "undo_rebuild"):
            getattr(branch, verb)(*arguments, **options)
        else:
            getattr(self, verb)(branch, *arguments, **options)

    def rows(self, handle):
        if (token := handle.row_set.token) not in self.known_rows:
            self.known_rows[token] = rows_in(handle.to_arrow())
        return self.known_rows[token]

    def data_ids(self, address):
        with self.folder.db.read() as tx:
            held = locate(tx, self.branches[address].ref).state.results
            return {first_name(name): result.data_id for name, result in held.items()}

    def files(self, address, name):
        with self.folder.db.read() as tx:
            return results.files_of(tx, locate(tx, self.branches[address].ref).state.results[name])

    def runs_in_history(self, address, name):
        """Those that wrote the versions which a branch keeps of its own, newest first, back to a clone."""
        with self.folder.db.read() as tx:
            history = locate(tx, self.branches[address].ref).history(name)
        return [each.run_id for each in history[: [*(e.kind for e in history), "clone"].index("clone") + 1]]

    def clean(self):
        clean(self.folder, "ann", retention=timedelta(0))
        self.known_rows.clear()

    def faults(self):
        return verify(self.folder).faults

    def import_file(self, branch, name, mode, file, **options):
        rows, columns = rows_of_file(file), columns_of_file(file)
        if mode and file in self.imported:
            rows, columns = rows[::-1], columns[::-1]
        self.imported.add(file)
        schema = pa.schema({each: pa.bool_() if each == "gone" else pa.int64() for each in columns})
        frame = pa.Table.from_pylist([row._asdict() for row in rows], schema)
        branch.import_frame(name, frame, **_options_of(mode), **options)

    def partition(self, branch, name, column):
        branch.set_metadata(name, partition_by=column)

    def run(self, branch, *targets, **options):
        try:
            branch.run(*targets, **options)
        except RunFailed as failed:
            self.hint = failed.hint
            raise

    def drop_batch(self, branch):
        feed, number = re.search(r"drop-batch (\S+) (\d+)", self.hint).groups()
        branch.drop_batch(feed, int(number))

    def deploy(self, branch):
        self.dataflows[branch.ref.dataflow].deploy(reference_all=True)

    def restore_dataset(self, branch, name, version, **options):
        branch.restore_dataset(name, version, **options)

    def transform(self, branch, name, mode, code):
        language = {"language": "python", "pure": True} if code.python else {}
        text, options = text_of(code, self.names), _options_of(mode) | language
        self.saves += 1
        if self.saves % 3 or not _apply_edited_file(branch, name, text, options):
            branch.transform(name, text, overwrite=True, **options)

    def delete(self, branch, name):
        is_step = any(each.name == name for each in branch.transformations())
        (branch.delete_transformation if is_step else branch.delete_dataset)(name)

    def restore_version(self, branch, number):
        branch.restore(number)

    def rename(self, branch, name, called):
        branch.rename(name, first_name(name) + f"__{called}" * bool(called))

    def rebuild(self, branch, name, add=None, drop=None):
        query = f"select * replace (v + {add} as v) from {name}" + f" where k % {drop} <> 0" * bool(drop)
        branch.rebuild(name, add and query, again=True)

    def create_branch(self, main, name):
        branch = self.dataflows[main.ref.dataflow].create_branch(name, again=True)
        self.branches[_address(branch)] = branch

    def delete_branch(self, branch):
        branch.delete()
        del self.branches[_address(branch)]

    def update(self, branch):
        # An update whose conflicts were resolved earlier can be refused at once, and then names none.
        preview = branch.link.call(PreviewUpdate(branch.ref))
        self.conflicts = {first_name(each.name) for each in (*preview.conflicts, *preview.resolved)}
        try:
            _resolve_all(branch.update(), choice_of(_address(branch)))
        except Refused as refusal:
            if "--yes" not in str(refusal):
                raise
            branch.update(lose_rows=True)

    def merge(self, branch, delete_branch=False):
        self._approve(branch.submit("Merge", delete_branch=delete_branch), choice_of(_address(branch)))
        if delete_branch:
            del self.branches[_address(branch)]

    def revert(self, main, back):
        approved = self.approved[main.ref.dataflow]
        request = (undone := approved[-1 - back]).revert()
        try:
            self._approve(request, "mine")
        except BranchflowError:
            with contextlib.suppress(BranchflowError):
                self.dataflows[main.ref.dataflow].branch(request.info.source).delete()
            raise
        approved.remove(undone)

    def _approve(self, request, choice):
        self.conflicts = {first_name(each.name) for each in (*request.conflicts, *request.info.resolved)}
        _resolve_all(request, choice)
        request = request.show().approve(break_readers=True)
        assert request.status == "approved"
        self.approved[request.info.dataflow].append(request)


def _apply_edited_file(branch, name, text, options):
    """Export, edit a step's file and apply, which must do what saving it does. False if it has no file."""
    files = branch.link.call(ExportFolder(branch.ref)).write
    filed = read_folder(files).filed.get(("dataset", name))
    if filed is None or filed.entry.kind != "transformation":
        return False
    kept = {each: value for each, value in filed.entry.options.items() if each not in ("language", "pure")}
    del files[filed.path]
    branch.apply_files(files | files_of([replace(filed.entry, code=text, options=kept | options)]))
    return True


def _resolve_all(merge, choice):
    """Once a conflict over a name is resolved, the dataset's others go by that name."""
    for _ in range(len(merge.conflicts)):
        if merge.conflicts:
            merge = merge.resolve(merge.conflicts[0].name, choice)


def _address(branch):
    return f"{branch.ref.dataflow}/{branch.name}"
