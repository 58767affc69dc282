"""Takes the new files of watched sources. Each is an import, which stays whatever becomes of the run's steps."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ...api.datasets import ImportDataset
from ...api.runs import CheckWarning, StepInfo
from ...model import graph, writes
from ...model.cells import word
from ...model.codec import digest
from ...model.definitions import Definitions
from ...model.errors import BranchflowError, Problem, RunFailed, counted, listed
from ...model.files import FilePart
from ...model.modes import Update
from ...model.plan import Wanted
from ...model.status import Outcome, RunKind
from ...model.taken_files import FileState, Seen, TakenFile, repeats
from ...state import pointers, results, runs
from ...state.database import new_id
from ..core.branch_views import BranchView
from ..core.watched import Folder, record_id_of, takes_unasked
from .checks import CheckFailed
from .guarded_files import check_may_take
from .imports import Import
from .publish import publish
from .queue import Job
from .steps import Done

_FILES_AT_ONCE = 200
"""How many batches are published together, where they accumulate."""
_MOST_PEERS, _PEERS_BYTES = 100, 2**28
_MOST_WARNINGS = _MOST_NOTES = 12


def sources_for(view: BranchView, wanted: Wanted) -> list[str]:
    """The watched sources whose files a run takes."""
    definitions = view.definitions
    reached = graph.upstream(definitions, sorted(wanted.named | wanted.fresh))
    return [
        name
        for name in reached
        if name in definitions.watched
        and not (view.readings[name].earlier or view.readings[name].behind)
        and (
            takes_unasked(view, name)
            or name in wanted.insisted
            or (name in wanted.sources and name in view.state.results)
        )
    ]


def take_files_for(job: Job, wanted: Callable[[Definitions], Wanted]) -> list[StepInfo]:
    """A step for each source that had something to say. If a file cannot be taken, the run ends there."""
    with job.project.db.read() as tx:
        view = job.view(tx)
        names = sources_for(view, wanted(view.definitions)) if view.definitions.watched else []
    return _all_well([info for name in names if (info := Taker(job, name).take_what_is_new())])


def _all_well(infos: list[StepInfo]) -> list[StepInfo]:
    for info in infos:
        if problem := info.problem:
            raise RunFailed(f"{info.name!r} failed. {problem.message}", problem.hint, detail=problem.detail)
    return infos


def settle_files(job: Job, name: str, choose: Callable[[Folder], list[Seen]], *, take: bool) -> None:
    """Take or skip files by their owner's word."""
    taker = Taker(job, name, by_hand=True)
    info = taker.take_chosen(choose) if take else taker.skip_chosen(choose)
    _all_well([info])


class Taker:
    """One source's turn in a run."""

    def __init__(self, job: Job, name: str, *, by_hand: bool = False) -> None:
        self._job, self._name, self._by_hand = job, name, by_hand
        self._start, self._announced = time.monotonic(), False
        self._info = StepInfo(name, Outcome.CURRENT, "it watches a folder", read_files=True)
        self._taken: list[str] = []
        self._rows = 0
        self._notes: dict[str, None] = {}
        self._said: set[str] = set()
        self._warnings: list[CheckWarning] = []
        self._noted: list[TakenFile] = []
        """What is yet to be remembered, of files that bring no rows."""
        self._current: str | None = None
        self._adds = False
        self._had: list[TakenFile] = []

    def take_what_is_new(self) -> StepInfo | None:
        with self._reporting():
            folder = self._look().with_writers(patient=True)
            self._noted += (each.noted for each in folder.files if each.noted)
            for each in folder.files:
                if each.noted and each.why and not each.state.held:
                    self._notes[f"{each.name!r} is not taken again: {each.why}."] = None
            for each in folder.held:
                self._hold(folder, each)
            self._take(folder, folder.among(FileState.NEW, FileState.WRITING, FileState.UNREADABLE))
            if not self._announced and self._failed_last_time():
                self._notes["Nothing holds it up any more."] = None
        return self._info if self._announced else None

    def take_chosen(self, choose: Callable[[Folder], list[Seen]]) -> StepInfo:
        with self._reporting():
            folder = self._look().with_writers(patient=True, vouched=True)
            chosen = [each for each in choose(folder) if each.state is not FileState.TAKEN]
            if not chosen:
                self._notes["Nothing to take: that was taken already, and has not changed."] = None
            self._take(folder, chosen)
        return self._info

    def skip_chosen(self, choose: Callable[[Folder], list[Seen]]) -> StepInfo:
        with self._reporting():
            folder = self._look()
            for each in (chosen := [each for each in choose(folder) if not each.state.settled]):
                # The rows of a changed file are still there, so its next change is reported too.
                state = FileState.TAKEN if each.state is FileState.CHANGED else FileState.SKIPPED
                self._noted.append(
                    TakenFile(each.name, each.stamp, folder.digest_of(each.name), folder.key, state)
                )
            names = listed(each.name for each in chosen)
            self._notes[f"Skipped {names}." if chosen else "Nothing to skip: no such file waits."] = None
            self._remember()
        return self._info

    def _failed_last_time(self) -> bool:
        """To take or skip one file says nothing about the others."""
        with self._job.project.db.read() as tx:
            for kind, step in runs.steps_named(tx, self._job.run.branch_id, self._name):
                if step.read_files and (step.outcome is Outcome.FAILED or kind is not RunKind.IMPORT):
                    return step.outcome not in (Outcome.COMPUTED, Outcome.CURRENT)
        return False

    def _look(self) -> Folder:
        with self._job.project.db.read() as tx:
            view = self._job.view(tx)
            self._job.gate.levels[self._name] = view.readings[self._name].sensitivity
            self._adds = view.readings[self._name].refresh.adds
            folder = Folder.of(self._job.project, view, self._name)
        self._had = [*folder.record.imported, *folder.record.watched.values()]
        return folder

    def _take(self, folder: Folder, files: Sequence[Seen]) -> None:
        """In order, so one that is not ready holds up those after it. A file with no bytes holds up none."""
        for each in (each for each in files if each.state is FileState.WRITING and not each.stamp.size):
            self._notes[f"{each.name!r} waits: {each.why}."] = None
        queue = [each for each in files if each.stamp.size or each.state is not FileState.WRITING]
        contents = {each.content for each in folder.record.watched.values()}
        check_may_take(self._job, [folder.paths[each.name] for each in queue])
        work, unpublished = None, 0
        try:
            for place, file in enumerate(queue):
                self._announce()
                self._current, work = file.name, work or self._begin(folder)
                following = None
                if file.state is not FileState.WRITING:
                    following = self._take_one(work, folder, queue[place:], contents)
                if following is None:
                    later = len(queue) - place - 1
                    after = f", with {counted(later, 'file')} after it" * bool(later)
                    self._notes[f"{file.name!r} is still being written, so it waits{after}."] = None
                    if file.why:
                        self._notes[
                            f"It may have stalled: {file.why}. If it is whole, use {self._to_take(file.name)}, "
                            "or give the watch a `--settle` of its own."
                        ] = None
                    break
                work, unpublished = following, unpublished + 1
                if unpublished == _FILES_AT_ONCE or not work.before.refresh.accumulates:
                    ready, work, unpublished, self._current = work, None, 0, None
                    self._publish(ready)
            self._current = None
        finally:
            if work and unpublished and not self._job.stopped_for:
                self._publish(work)
            if not self._job.stopped_for:
                self._remember()

    def _begin(self, folder: Folder) -> Import:
        with self._job.project.db.write(durable=False) as tx:
            view = self._job.view(tx)
            op = ImportDataset(view.ref, self._name, types=folder.watch.types, accept_columns=self._by_hand)
            return Import.of(self._job, op, view, watched=True)

    def _take_one(
        self, work: Import, folder: Folder, files: Sequence[Seen], contents: set[str]
    ) -> Import | None:
        """Take the first, and return where the next starts from. None if it turns out not to be finished."""
        file, path = files[0], self._job.project.scratch_file()
        if file.state is FileState.UNREADABLE:
            raise RunFailed(f"It cannot be read: {file.why}.")
        had = folder.rows_kept(file) if self._adds else 0
        try:
            # The first file alone must not decide the types of the columns.
            peers = () if work.before.schema else files[1 : 1 + _MOST_PEERS]
            if (copied := _copied(folder, file, peers, path)) is None:
                return None
            taken, (part, *others) = TakenFile(file.name, file.stamp, copied[0], folder.key), copied[1]
            content, notes = work.read_file(path, (part,), others, had)
        finally:
            path.unlink(missing_ok=True)
        if content is None:
            self._noted.append(replace(taken, state=FileState.EMPTY))
            self._warn(file.name, "has no rows")
            return work.following(None, "")
        rows = had + sum(each.rows for each in work.write.files) if self._adds else 0
        taken = replace(taken, content=content, selection=work.options.selection, rows=rows)
        has_them = work.before.result is not None and work.before.result.data_id == content
        # A state of things can come back, while rows that are added twice may be a mistake.
        again = self._by_hand if self._adds else not has_them and (self._by_hand or content in contents)
        fresh = new_id() if self._by_hand else digest(content, file.name, taken.digest)
        done = work.conclude(content, [taken], again=again, fresh=fresh)
        contents.add(content)
        if done.outcome is not Outcome.COMPUTED and self._adds:
            self._hold(folder, replace(file, state=FileState.REPEAT, why=repeats(content, self._had)))
        else:
            self._had.append(taken)
            self._account(file, done, notes, had)
        return work.following(done.result, content)

    def _account(self, file: Seen, done: Done, notes: Sequence[str], had: int) -> None:
        if done.outcome is Outcome.COMPUTED:
            self._taken.append(file.name)
            self._rows += done.rows or 0
            self._notes |= dict.fromkeys(notes)
            # What holds for many files is said once, of the first.
            self._notes |= {f"{file.name!r}: {each}": None for each in done.notes if each not in self._said}
            self._said.update(done.notes)
            if had:
                self._notes[f"Left out the {counted(had, 'row')} that {file.name!r} gave before."] = None
            elif self._adds and file.state is FileState.CHANGED:
                self._notes[f"The rows that {file.name!r} gave before are not removed."] = None
        else:
            self._notes[f"{file.name!r} changes nothing: it has exactly the rows of an earlier file."] = None

    def _publish(self, work: Import) -> None:
        try:
            work.publish(final=False)
        except BranchflowError:
            self._current = None
            raise
        self._job.took_files |= bool(self._taken)

    def _remember(self) -> None:
        if not self._noted:
            return
        with self._job.project.db.write() as tx:
            view, name = self._job.view(tx), self._name
            reading, stored = view.readings[name], view.ensure_stored([name])
            held = reading.result or writes.emptied(new_id(), reading, reading.schema)
            update = Update(replace(held, id=new_id())).noting(record_id_of(view, name), self._noted)
            result = results.store_update(tx, stored[name].id, update)
            if reading.result is None:
                pointers.point(tx, view.branch, {name: result}, stored, has_rows=False)
        self._noted = []
        if reading.result:
            publish(self._job, {name: result}, view.definitions, final=False)

    def _warn(self, file: str, what: str) -> None:
        self._warnings.append(CheckWarning(file, self._name, f"The file {file!r} of {self._name!r} {what}."))

    def _to_take(self, file: str) -> str:
        return f"`%dataset take-file {self._name} {word(file)}`"

    def _to_skip(self, file: str) -> str:
        return f"`%dataset skip-file {self._name} {word(file)}`"

    def _hold(self, folder: Folder, file: Seen) -> None:
        """What can be done is said for the first file in each state."""
        self._warn(file.name, f"is not taken: {file.why}")
        if file.state not in self._said:
            self._said.add(file.state)
            self._notes[
                f"Leave {file.name!r} out with {self._to_skip(file.name)}, or {self._way_in(folder, file)}."
            ] = None

    def _way_in(self, folder: Folder, file: Seen) -> str:
        take = self._to_take(file.name)
        if file.state is FileState.REPEAT:
            return f"add its rows with {take}. With `--filename-column`, no two files are equal"
        if not self._adds:
            return f"import it as it is now with {take}"
        if folder.rows_kept(file):
            return f"add only the rows that it has gained with {take}"
        return (
            f"add all its rows beside those that it gave before with {take}. To replace those, "
            f"first remove them with `%%dataset rebuild {self._name}`"
        )

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            self._job.announce([replace(self._info, outcome=Outcome.RUNNING)])

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        job, info = self._job, self._info
        try:
            yield
            info = replace(info, outcome=Outcome.COMPUTED if self._taken else Outcome.CURRENT)
        except CheckFailed as failed:
            info = replace(job.broken_off(info, failed.error), offending=failed.rows)
        except BranchflowError as error:
            info = job.broken_off(info, error)
        if not (self._announced or self._notes or self._warnings or info.problem):
            return
        self._announce()
        shown, more = self._warnings[:_MOST_WARNINGS], len(self._warnings) - _MOST_WARNINGS
        shown += [CheckWarning("", self._name, f"The same goes for {counted(more, 'more file')}.")] * (
            more > 0
        )
        job.warnings.setdefault(self._name, {}).update({f"/{each.check}": each for each in shown})
        notes = list(self._notes)
        self._info = job.gate.step(
            replace(
                info,
                reason=self._reason(),
                rows=self._rows if self._taken else None,
                seconds=time.monotonic() - self._start,
                notes=tuple(
                    notes
                    if len(notes) <= 2 * _MOST_NOTES
                    else (*notes[:_MOST_NOTES], "…", *notes[-_MOST_NOTES:])
                ),
                problem=info.problem and self._blamed(info.problem),
            )
        )
        job.report(self._info)
        if job.stopped_for:
            raise job.stopped_for

    def _reason(self) -> str:
        if len(self._taken) > 3:
            return f"from {len(self._taken):,} files, {self._taken[0]!r} to {self._taken[-1]!r}"
        return f"from {listed(self._taken)}" if self._taken else self._info.reason

    def _blamed(self, problem: Problem) -> Problem:
        """The problem has passed the gate, and what is added here quotes no row."""
        if (file := self._current) is None or self._job.stopped_for:
            return problem
        way_out = f"Correct the file, or leave it out with {self._to_skip(file)}. Later files wait for it."
        return replace(
            problem,
            message=f"The file {file!r} was not taken. {problem.message}",
            hint=f"{problem.hint or ''} {way_out}".strip(),
        )


def _copied(
    folder: Folder, file: Seen, peers: Sequence[Seen], path: Path
) -> tuple[str, list[FilePart]] | None:
    """The file's digest, and where it and its peers lie in `path`."""
    with path.open("wb") as sink:
        if (found := folder.copy(file, sink)) is None:
            return None
        parts = [FilePart(file.name, file.stamp.size)]
        for each in (each for each in peers if each.state is FileState.NEW):
            start = sink.tell()
            with suppress(BranchflowError):  # It is reported when its turn comes.
                if start + each.stamp.size <= file.stamp.size + _PEERS_BYTES and folder.copy(each, sink):
                    parts.append(FilePart(each.name, each.stamp.size, start))
    return found, parts
