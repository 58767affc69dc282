from pathlib import Path

import pytest

from branchflow_jupyter import Refused, RunFailed
from branchflow_jupyter.cli import main as command
from branchflow_jupyter.model.parties import Party, Person

from ..support import as_user, batch, column, python, states
from ..watching.conftest import Drop
from .conftest import CLOSED, bobs_branch, serve


@pytest.fixture
def drop(tmp_path):
    (drop := Drop(tmp_path / "shared")).put("hr/people1.csv", "id,pay\n1,10\n")
    drop.put("rates.csv", "id,pay\n1,99\n")
    return drop


def deployed(project, drop):
    main = project.create_dataflow("hr").main
    saved = main.watch("people", drop.folder / "hr", sensitivity="confidential", mode="replace")
    project.dataflow("hr").deploy()
    return main, " ".join(saved.notes)


def test_no_branch_or_draft_takes_the_files_of_a_source_without_the_right(project, home, drop):
    serve(project, home, shared=(drop.folder,))
    main, said = deployed(project, drop)
    drop.put("hr/people2.csv", "id,pay\n2,20\n")
    bobs, mine = bobs_branch(main), project.as_user("bob").create_dataflow("mine").main
    mine.watch("copy", drop.folder / "*" / "*.csv")

    for attempt in (lambda: bobs.run("people"), lambda: bobs.take_file("people", "people2.csv"), mine.run):
        with pytest.raises(RunFailed, match=CLOSED):
            attempt()
    mine.watch("copy", drop.folder / "*.csv")
    mine.run()
    main.grant("people", "bob")
    bobs.run("people")

    assert (column(mine, "copy", "pay"), column(bobs, "people", "pay")) == ([99], [20])
    assert "anyone's Python step can read the files" in said


def test_a_private_folder_is_for_the_watches_of_those_who_are_named(project, home, drop):
    private = ((drop.folder / "hr", Party("payroll", "group")),)
    serve(project, home, shared=(drop.folder,), private=private).meet(Person("ann", ("payroll",)))
    main, said = deployed(project, drop)
    mine = project.as_user("bob").create_dataflow("mine").main

    with pytest.raises(Refused, match="Only group:payroll can watch"):
        mine.watch("copy", drop.folder / "hr")
    mine.watch("copy", drop.folder / "**" / "*.csv")
    found = f"[each.name for each in pathlib.Path({str(drop.folder)!r}).rglob('*.csv')]"
    python(mine, "seen", f"return pa.table({{'name': {found}}})")
    mine.run()

    assert (column(mine, "copy", "pay"), column(mine, "seen", "name")) == ([99], ["rates.csv"])
    assert (column(main, "people", "pay"), "Python" in said) == ([10], False)


def test_a_branchs_copy_does_not_wait_for_a_private_folder(project, home, drop):
    serve(project, home, private=((drop.folder / "hr", Party("ann", "user")),))
    bobs = bobs_branch(deployed(project, drop)[0])

    bobs.import_frame("people", batch(7))

    assert (states(bobs), bobs.plan().warnings) == ({"people": "up to date"}, ())


def test_a_new_owner_who_is_named_for_a_private_folder_is_told_to_run_the_dataflow(project, home, drop):
    serve(project, home, private=((drop.folder / "hr", Party("ann", "user")),))
    main = as_user(deployed(project, drop)[0], "bob")
    project.dataflow("hr").set_owner("bob")
    assert "add bob, who owns this branch" in main.files("people").trouble

    serve(project, home, private=((drop.folder / "hr", Party("bob", "user")),))

    assert "bob has not run it since" in main.files("people").trouble
    main.run()
    assert main.files("people").trouble is None


def test_serve_takes_private_folders(home, monkeypatch, capsys):
    given = []
    monkeypatch.setattr("branchflow_jupyter.server.hub.serve", lambda sandbox, _: given.append(sandbox))

    command(["serve", "--home", str(home), "--private", "/drop/a=b=ann, group:payroll"])
    with pytest.raises(SystemExit):
        command(["serve", "--home", str(home), "--private", "/drop"])

    assert given[0].private == tuple(
        (Path("/drop/a=b"), each) for each in (Party("ann", "user"), Party("payroll", "group"))
    )
    assert "users and groups" in capsys.readouterr().err
