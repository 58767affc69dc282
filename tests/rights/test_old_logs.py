"""What runs said before there was a team, or before a source was marked. It can quote more than a step's inputs."""

import shutil
from pathlib import Path

import pytest

from branchflow_jupyter import BranchflowError, Refused, connect

from ..leaks.searching import in_database
from ..support import batch, merge
from .conftest import serve

FAILING = "select ('secret ' || id)::bigint as id from {}"


def failed(branch, action):
    with pytest.raises(BranchflowError):
        action()
    return branch.runs()[0].id


def a_check(flow, tmp_path):
    flow.main.import_frame("people", batch(777), sensitivity="confidential")
    flow.main.transform("x", "from granted")
    flow.main.check("c", FAILING.format("people"), on="x")
    return failed(flow.main, flow.main.run)


def an_import(flow, tmp_path):
    flow.main.import_frame("x", batch(1))
    (file := tmp_path / "x.csv").write_text("id\n1\nsecret 777\n")
    return failed(flow.main, lambda: flow.main.import_file("x", file, sensitivity="confidential"))


def an_extractor_whose_name_is_taken(flow, tmp_path):
    flow.main.transform("x", FAILING.format("(select 700 + 77 as id)"), sensitivity="confidential")
    run = failed(flow.main, flow.main.run)
    flow.main.delete_transformation("x")
    flow.main.transform("x", "from granted")
    flow.main.run()
    return run


def a_branchs_source_whose_name_is_taken(flow, tmp_path):
    flow.deploy()
    (branch := flow.create_branch("real")).import_frame("people", batch(777), sensitivity="confidential")
    branch.transform("x", FAILING.format("people"))
    run = failed(branch, branch.run)
    (other := flow.create_branch("other")).import_frame("people", batch(2))
    merge(other)
    return run


@pytest.mark.parametrize(
    "failure", [a_check, an_import, an_extractor_whose_name_is_taken, a_branchs_source_whose_name_is_taken]
)
def test_no_grant_opens_them(project, home, tmp_path, failure):
    (flow := project.create_dataflow("hr")).main.import_frame("granted", batch(1), sensitivity="confidential")
    run = failure(flow, tmp_path)
    serve(project, home)
    flow.main.grant("granted", "bob")

    with pytest.raises(Refused, match=r"before the project was a team's\. So it is only for ann"):
        project.as_user("bob").run(run).log("x")
    assert "secret 777" in project.run(run).log("x")


def test_the_owner_also_needs_the_right_to_what_a_check_read(project, home):
    (flow := project.create_dataflow("hr")).main.import_frame("people", batch(777), sensitivity="restricted")
    flow.deploy(reference_all=True)
    own = (bob := project.as_user("bob")).create_dataflow("bobs").main
    own.transform("x", "select 1 as id")
    own.check("c", FAILING.format("hr.people"), on="x")
    run = failed(own, own.run)
    own.delete_check("c")
    serve(project, home)
    bob = project.as_user("bob")

    with pytest.raises(Refused, match=r"'hr\.people', which is restricted"):
        bob.run(run).log("x")
    flow.main.grant("people", "bob")
    assert "secret 777" in bob.run(run).log("x")


def test_those_of_open_rows_stay_open(project, home):
    (main := project.create_dataflow("hr").main).import_frame("people", batch(1), sensitivity="confidential")
    main.import_frame("rows", batch(777))
    main.transform("x", "def transform(rows):\n    print(rows)\n    return rows", language="python")
    run = main.run().id
    serve(project, home)

    assert "777" in project.as_user("bob").run(run).log("x")


@pytest.mark.parametrize("by_an_import", [False, True])
@pytest.mark.parametrize("level", ["internal", "confidential"])
def test_marking_in_a_team_closes_the_error_of_a_check(project, bob, by_an_import, level):
    main = project.create_dataflow("hr").main
    for name, number in (("people", 777), ("y", 1)):
        main.import_frame(name, batch(number))
    main.import_frame("x", batch(0), sensitivity=level)
    if level == "confidential":
        main.grant("x", "bob")
    failing = "from y, x, people where (case when x.id = 1 then 'secret ' || people.id else '1' end)::int = 5"
    main.check("c", failing, on="y" if by_an_import else "x")
    run = failed(main, lambda: main.import_frame("x", batch(1)))

    main.set_metadata("people", sensitivity="confidential")

    assert "secret 777" not in repr(bob.run(run).info)
    with pytest.raises(Refused, match=r"'hr\.people'"):
        bob.run(run).log("x")
    assert "secret 777" in project.run(run).log("x")


def test_a_confidential_import_closes_the_error_of_an_attempt_with_no_level(project, bob, tmp_path):
    main = project.create_dataflow("hr").main
    (file := tmp_path / "people.csv").write_text("id,name\n1,Ada\n2,Bo\n3,Secretia,x\n")
    run = failed(main, lambda: main.import_file("people", file))

    main.import_frame("people", batch(1), sensitivity="confidential")

    with pytest.raises(Refused, match=r"'hr\.people'"):
        bob.run(run).log("people")
    main.grant("people", "bob")
    assert "Secretia" in bob.run(run).log("people")


def test_those_of_the_first_format(home):
    shutil.unpack_archive(Path(__file__).parents[1] / "state" / "saved" / "0001-quoting.zip", home)
    assert all(in_database(home, f"secret {number}") for number in (2, 3, 4))
    serve(project := connect(home, "ann"), home)
    bob = project.as_user("bob")

    assert [number for number in (2, 3, 4) if in_database(home, f"secret {number}")] == [4]
    for name in ("edited", "checked", "marked"):
        run = next(each.id for each in project.dataflow(name).main.runs() if each.status == "failed")
        with pytest.raises(Refused, match="only for ann"):
            bob.run(run).log("x")
    assert "secret 3" in project.run(run).log("x")
    with pytest.raises(Refused, match="not granted to bob"):
        bob.dataflow("marked").main.read("copy", version=1)
