"""Marking a source closes what quotes its rows, however they were read, and closes nothing else."""

import pytest

from branchflow_jupyter import Refused, RunFailed
from branchflow_jupyter.api.rows import DatasetRef, FindSensitive

from ..leaks.searching import in_database
from ..support import Gate, batch, eventually, merge, python
from .conftest import serve
from .test_old_logs import FAILING, failed


def deployed(project):
    (flow := project.create_dataflow("hr")).main.import_frame("rows", batch(1))
    flow.deploy()
    return flow


def two_branches(project):
    (real := (flow := deployed(project)).create_branch("real")).import_frame("staff", batch(777))
    real.transform("pay", "from staff")
    real.run()
    return real, flow.create_branch("other")


@pytest.mark.parametrize("team_first", [False, True])
@pytest.mark.parametrize("failing", ["a step", "a check's query", "a check's rows"])
@pytest.mark.parametrize("address", ['"Staff@real"', '"pay@real"'])
def test_it_closes_an_error_that_quotes_them(project, home, address, failing, team_first):
    if team_first:
        serve(project, home)
    real, reader = two_branches(project)
    reader.transform("y", FAILING.format(address) if failing == "a step" else "select 1 as id")
    if failing != "a step":
        code = FAILING.replace("::bigint", "") if failing == "a check's rows" else FAILING
        reader.check("c", code.format(address), on="y")
    run = failed(reader, reader.run)
    if not team_first:
        serve(project, home)
    bob = project.as_user("bob")
    assert "secret 777" in repr(bob.run(run).info)

    real.set_metadata("staff", sensitivity="confidential")

    assert "secret 777" not in repr(bob.run(run).info)
    with pytest.raises(Refused, match="not granted to bob" if team_first else "only for ann"):
        bob.run(run).log("y")
    assert "secret 777" in project.run(run).log("y")
    eventually(lambda: in_database(home, "secret 777") == [])


def test_what_once_read_them_is_no_longer_saved(project):
    real, reader = two_branches(project)
    for name, code in (("y", 'from "staff@real"'), ("y", "select 1::bigint as id"), ("z", "select 2 as id")):
        reader.transform(name, code)
        reader.run(name)

    real.set_metadata("staff", sensitivity="confidential")

    shown = (DatasetRef(reader.ref, "y"), DatasetRef(reader.ref, "z"))
    assert project.call(FindSensitive(shown)) == shown[:1]


def test_it_closes_the_error_of_a_run_that_was_under_way_elsewhere(project, home, gate):
    real, reader = two_branches(project)
    code = f"{gate.code}\nraise ValueError(f'secret {{staff.id[0]}}')"
    python(reader, "y", code, "staff", inputs={"staff": "staff@real"})
    run = reader.run("y", background=True)
    gate.wait_until_reached()

    real.set_metadata("staff", sensitivity="confidential")
    gate.open()
    with pytest.raises(RunFailed):
        run.wait()

    serve(project, home)
    bob = project.as_user("bob")
    assert "secret 777" not in repr(bob.run(run.id).info)
    with pytest.raises(Refused, match="only for ann"):
        bob.run(run.id).log("y")
    assert "secret 777" in project.run(run.id).log("y")


def test_a_failed_import_is_closed_after_anothers_of_the_same_name(project, bob, tmp_path):
    real = deployed(project).create_branch("real")
    (file := tmp_path / "staff.csv").write_text("id,name\n1,Ada\n2,Bo\n3,Secretia,x\n")
    run = failed(real, lambda: real.import_file("staff", file))
    bob.dataflow("hr").create_branch("bobs").import_frame("staff", batch(6), sensitivity="confidential")
    assert "Secretia" in project.as_user("cy").run(run).log("staff")

    real.import_frame("staff", batch(1), sensitivity="confidential")

    with pytest.raises(Refused, match="not granted to bob"):
        bob.run(run).log("staff")


@pytest.mark.parametrize("merged", [False, True])
def test_a_new_confidential_input_leaves_earlier_logs_open(project, bob, merged):
    main = (flow := project.create_dataflow("hr")).main
    main.import_frame("rows", batch(1))
    main.transform("x", "from rows")
    python(main, "report", "print('Harmless')\nreturn x", "x")
    run = main.run().id
    flow.deploy()
    (branch := flow.create_branch("b")).import_frame("people", batch(6))
    branch.transform("x", "from people")

    branch.set_metadata("people", sensitivity="confidential")
    if merged:
        merge(branch)

    assert "Harmless" in bob.run(run).log("report")


@pytest.mark.parametrize("in_a_check", [False, True])
def test_a_namesake_on_another_branch_closes_nothing(project, bob, in_a_check):
    deployed(project)
    (cys := (cy := project.as_user("cy")).dataflow("hr").create_branch("cys")).import_frame(
        "sample", batch(5)
    )
    cys.transform("t", "from sample" if in_a_check else FAILING.format("sample"))
    cys.check("c", FAILING.format("sample"), on="t")
    run = failed(cys, cys.run)
    (bobs := bob.dataflow("hr").create_branch("bobs")).import_frame("sample", batch(6))

    bobs.set_metadata("sample", sensitivity="confidential")

    assert "secret 5" in cy.run(run).log("t")


def test_a_grant_on_a_steps_input_opens_its_earlier_log(project, bob):
    (main := project.create_dataflow("hr").main).import_frame("people", batch(777))
    main.transform("pay", "from people")
    main.run()
    main.transform("report", FAILING.format("pay"))
    run = failed(main, main.run)

    main.set_metadata("people", sensitivity="confidential")
    main.grant("pay", "bob")

    assert "secret 777" in bob.run(run).log("report")


@pytest.mark.parametrize("fails", ["before the mark", "after the mark"])
def test_a_run_that_goes_on_elsewhere_shows_them_at_no_time(project, home, gate, fails):
    real, reader = two_branches(project)
    waits = gate.code * (fails == "after the mark")
    code = f"{waits}\nraise ValueError(f'secret {{staff.id[0]}}')"
    python(reader, "a", code, "staff", inputs={"staff": "staff@real"})
    (later := Gate(gate.folder / "later")).folder.mkdir()
    python(reader, "z", f"{later.code}\nreturn rows", "rows")
    run = reader.run(background=True)

    def has_failed():
        return any(step.problem for step in project.run(run.id).info.steps)

    gate.wait_until_reached() if waits else eventually(has_failed)
    real.set_metadata("staff", sensitivity="confidential")
    gate.open()
    eventually(has_failed)
    later.wait_until_reached()
    meanwhile = repr(project.run(run.id).info)
    later.open()
    with pytest.raises(RunFailed):
        run.wait()

    assert ("secret 777" in meanwhile, "secret 777" in repr(project.run(run.id).info)) == (False, False)
    assert "secret 777" in project.run(run.id).log("a")
    eventually(lambda: in_database(home, "secret 777") == [])
