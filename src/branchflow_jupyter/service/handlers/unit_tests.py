"""Unit tests."""

from dataclasses import replace

from ...api import unit_tests as api
from ...api.changes import Saved
from ...api.transforms import CodeInfo
from ...model import authoring
from ...model.cells import unit_test_cell
from ...model.definitions import UnitTest
from ...model.errors import BranchflowError, Invalid
from ...model.places import counting_as_in
from ...model.unit_tests.cases import check_inputs
from ...model.unit_tests.edits import UnitTestEdit
from ...model.unit_tests.selection import chosen, find_test
from ...model.unit_tests.text import read_script
from ...state import requests
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.editing import check_not_superseded, save
from ..core.outlooks import Around
from ..core.project import Call
from ..core.workers import workers_of_the_call
from ..review.approvals import check_no_conflict
from ..review.proposals import pending
from ..review.unit_tests import prepared_for
from ..running.unit_tests.drafts import Material, draft_test
from ..running.unit_tests.verdicts import Prepared, case_for, prepare, run_tests, subject_of


def _as_given(view: BranchView, name: str, edit: UnitTestEdit) -> UnitTest:
    earlier = view.definitions.tests.get(name)
    if not (on := earlier.on if earlier and edit.on is None else edit.on):
        raise Invalid(
            f"The test {name!r} must say which transformation it tests.", "Name one. In a cell: `--on STEP`."
        )
    step = view.definitions.transformation(on)
    subject_of(view, Around(view).outlook(), step.name)
    with counting_as_in(edit.code):
        check_inputs(test := authoring.edited_test(name, step.name, edit.code), step)
    return test


@handles
def save_test(call: Call, op: api.SaveTest) -> Saved:
    with counting_as_in(op.edit.code):
        read_script(
            authoring.tidy(op.edit.code)
        )  # It is kept, so a long text is not read under the write lock.
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        earlier = view.definitions.tests.get(op.name)
        test = _as_given(view, op.name, op.edit)
        if not op.overwrite:
            check_not_superseded(view, call.user, test, earlier)
        saved = save(view, call.user, op.name, {("test", op.name): test}, "Save")
    with call.project.db.read() as tx:
        if (view := locate(tx, op.on)).definitions.tests.get(op.name) == test:
            try:
                case_for(test, Around(view).outlook())
            except BranchflowError as error:
                note = f"The test cannot run as it is. {error.message.splitlines()[0]} {error.hint or ''}"
                return replace(saved, notes=(note.strip(),))
    return saved


@handles
def list_tests(call: Call, op: api.ListTests) -> tuple[CodeInfo, ...]:
    with call.project.db.read() as tx:
        tests = sorted(locate(tx, op.on).definitions.tests.items())
    return tuple(
        CodeInfo(name, t.code, unit_test_cell(name, t.on, t.code), (t.on,), {"on": t.on}) for name, t in tests
    )


@handles
def delete_test(call: Call, op: api.DeleteTest) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        name = find_test(view.definitions, op.name).name
        return save(view, call.user, name, {("test", name): None}, "Delete")


def _run(
    call: Call, tests: list[Prepared | api.Verdict], *, reuse: bool = False, glance: bool = False
) -> api.Verdicts:
    with workers_of_the_call(call) as workers:
        return run_tests(call.project, workers, tests, reuse=reuse, glance=glance)


@handles
def run(call: Call, op: api.RunTests) -> api.Verdicts:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        tests = prepare(view, Around(view).outlook(), chosen(view.definitions, op.names, op.steps))
    return _run(call, tests, reuse=op.reuse)


@handles
def try_test(call: Call, op: api.TryTest) -> api.Verdict:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        tests = prepare(view, Around(view).outlook(), [_as_given(view, op.name, op.edit)])
    return _run(call, tests, glance=op.glance).verdicts[0]


@handles
def run_for_a_request(call: Call, op: api.RunRequestTests) -> api.Verdicts:
    with call.project.db.read() as tx:
        check_no_conflict(proposal := pending(tx, requests.get(tx, op.id)))
        proposal.check_approvable(proposal.readings())
        tests = prepared_for(proposal)
    return _run(call, tests, glance=op.glance)


@handles
def draft(call: Call, op: api.DraftTest) -> api.Drafted:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        name = view.definitions.transformation(op.step).name
        material = Material.of(call.project, view, Around(view).outlook(), name)
    with workers_of_the_call(call) as workers:
        return draft_test(call.project, workers, material)
