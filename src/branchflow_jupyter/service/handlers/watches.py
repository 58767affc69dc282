"""Setting a source's watch, and seeing to its files."""

from collections import Counter
from dataclasses import replace
from functools import partial

from ...api import watches as api
from ...api.changes import Saved
from ...api.datasets import ImportDataset
from ...api.runs import RunInfo
from ...model.definitions import Dataset, Mode
from ...model.errors import BranchflowError, NotFound, Refused, counted, nearest
from ...model.names import is_local, spelled
from ...model.status import RunKind
from ...model.taken_files import FileState, Seen
from ...model.watching import options_of_watch, watching
from ...patterns import matcher
from ..core.branch_views import BranchView, locate, view_of
from ..core.dispatch import handles
from ..core.editing import save
from ..core.project import Call
from ..core.watched import Folder, may_read, pattern_of, root_of, takes_unasked
from ..running.imports import source_of
from ..running.queue import enqueue, launch
from ..running.watching import settle_files

_MOST_LISTED = 100_000
_EXPOSED = (
    "Its folder is shared, so anyone's Python step can read the files. "
    "An administrator can make that a private folder."
)


def _watched(view: BranchView, name: str) -> Dataset:
    if not is_local(name):
        raise Refused(f"{name!r} is not on this branch.", "Switch to where it is.")
    if not (dataset := view.definitions.dataset(name)).watched:
        raise Refused(
            f"{dataset.name!r} watches no folder on {view.branch.name!r}.",
            f"A source can, with `%dataset watch {dataset.name} PATTERN`.",
        )
    return dataset


@handles
def watch_folder(call: Call, op: api.WatchFolder) -> Saved:
    project = call.project
    with project.db.write() as tx:
        view, metadata = locate(tx, op.on), op.metadata
        view.standing(call.user).must_be_able_to_edit()
        pattern = pattern_of(project, view, op.watch.watch, typed=True)
        if not spelled(op.name, view.definitions.datasets):
            metadata = replace(metadata, mode=metadata.mode or Mode.APPEND, remove=())
        source, _ = source_of(view, call.user, ImportDataset(op.on, op.name, metadata=metadata))
        source = watching(source, replace(op.watch, watch=pattern.written_from(root_of(project))))
        saved = save(view, call.user, source.name, {("dataset", source.name): source}, "Watch")
    with project.db.read() as tx:
        view = view_of(tx, view.branch.id)
        new = len(Folder.of(project, view, source.name).among(FileState.NEW))
        run = "The next run" if takes_unasked(view, source.name) else "A run that names it"
    note = f"{run} takes {counted(new, 'file')}." if new else "No new file is there yet."
    level = source.sensitivity
    exposed = level and not level.storable and project.sandbox and may_read(project.sandbox, pattern.folder)
    return replace(saved, notes=(*saved.notes, note, *[_EXPOSED] * bool(exposed)))


@handles
def stop_watching(call: Call, op: api.StopWatching) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        source = watching(view.definitions.dataset(op.name), None)
        return save(view, call.user, source.name, {("dataset", source.name): source}, "Stop watching")


@handles
def list_files(call: Call, op: api.ListFiles) -> api.WatchInfo:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        source = _watched(view, op.name)
        unasked = takes_unasked(view, source.name)
        info = api.WatchInfo(view.ref, source.name, source.watch, options_of_watch(source), {}, (), unasked)
        try:
            files = Folder.of(call.project, view, source.name).with_writers(patient=False).files
        except BranchflowError as error:
            return replace(info, trouble=f"{error.message} {error.hint}")
    ordered = [*(x for x in files if not x.state.settled), *(x for x in reversed(files) if x.state.settled)]
    shown = ordered[: max(0, min(op.limit, _MOST_LISTED))]
    return replace(
        info,
        counts=dict(Counter(str(each.state) for each in ordered)),
        files=tuple(api.WatchedFile(each.name, each.stamp.size, each.state, each.why) for each in shown),
    )


def _chosen(wanted: tuple[str, ...], folder: Folder) -> list[Seen]:
    """A name that a file really has is never a pattern."""
    names = set[str]()
    for text in wanted:
        if not (found := {text} & folder.paths.keys() or set(filter(matcher(text), folder.paths))):
            match = nearest(text, list(folder.paths)[-1000:])
            raise NotFound(
                f"No watched file is called {text!r}.",
                f"Did you mean {match!r}?" if match else "Give its name as `%dataset files` lists it.",
            )
        names |= found
    return [each for each in folder.files if each.name in names]


@handles
def settle(call: Call, op: api.SettleFiles) -> RunInfo:
    choose = partial(_chosen, op.files)
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_own_branch("take or skip its files")
        name = _watched(view, op.name).name
        view.readings[name].check_writable()
        choose(Folder.of(call.project, view, name))
    with call.project.db.write(durable=False) as tx:
        run = enqueue(call, locate(tx, op.on), RunKind.IMPORT)
    return launch(call.project, run, lambda job: settle_files(job, name, choose, take=op.take))
