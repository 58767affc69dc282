import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import as_user, column, merge, python, states, total

WRITE = """import sqlite3
with sqlite3.connect(target) as outside:
    outside.execute('insert into sent values (?, ?)', (ctx.branch, int(total.amount[0])))"""


@pytest.fixture
def outside(tmp_path):
    """A real database that a writer acts on."""
    path = tmp_path / "outside.db"

    def execute(sql="select * from sent"):
        with closing(sqlite3.connect(path)) as connection, connection:
            return connection.execute(sql).fetchall()

    execute("create table sent (branch, amount)")
    execute.path = str(path)
    return execute


@pytest.fixture
def publishing(project, draft, outside):
    draft.set_variable("target", outside.path)
    python(draft, "send", WRITE, "total, ctx, *, target", writer=True)
    project.dataflow("shop").deploy()
    return project.dataflow("shop")


def test_a_writer_is_blocked_on_a_branch_runs_once_marked_safe_and_is_blocked_again_after_an_edit(
    publishing, outside
):
    branch = publishing.create_branch("fix")
    branch.transform("large", "from orders")
    assert branch.run().outcomes == {"large": "computed", "total": "computed", "send": "blocked"}
    with pytest.raises(Refused, match="mark-safe send"):
        branch.run("send")
    assert len(branch.runs()) == 1
    with pytest.raises(Refused, match="Only ann"):
        as_user(branch, "bob").mark_safe("send")
    assert outside() == [("main", 50)]

    branch.mark_safe("send")
    assert branch.run().outcomes == {"send": "computed"}
    assert publishing.create_branch("child", parent="fix").transformation("send").blocked
    python(branch, "send", f"{WRITE}\nprint('sent')", "total, ctx, *, target")
    assert branch.run(all=True).outcomes["send"] == "blocked"
    branch.mark_safe("send")
    branch.set_variable("target", "elsewhere")
    assert branch.run(all=True).outcomes["send"] == "blocked"

    assert outside() == [("main", 50), ("fix", 60)]


def test_a_writer_that_fails_undoes_nothing_and_stays_stale_until_it_completes(publishing, outside):
    branch = publishing.create_branch("fix")
    branch.transform("large", "from orders")
    request = branch.submit("All")
    assert request.rehearse().info.rehearsal.run.outcomes["send"] == "blocked"
    outside("alter table sent rename to away")

    with pytest.raises(RunFailed, match=r"(?s)no such table.*The request is merged"):
        request.approve()

    assert (request.approve().status, total(publishing.main)) == ("approved", 60)
    assert publishing.main.transformation("send").freshness == "stale"
    outside("alter table away rename to sent")
    assert [publishing.main.run().outcomes for _ in range(2)] == [{"send": "computed"}, {}]
    assert outside() == [("main", 50), ("main", 60)]


def test_a_blocked_step_is_inherited_whatever_its_code_and_the_run_goes_on(project, draft):
    draft.transform("large", draft.transformation("large").code, unsafe=True)
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("fix")
    branch.transform("large", "from orders", unsafe=False)
    branch.transform("total", "select sum(amount) + 1 as amount from large")

    assert branch.run("large+").outcomes == {"large": "blocked", "total": "computed"}
    assert (total(branch), states(branch)["total"]) == (51, "up to date")
    merge(branch)
    assert total(draft) == 61
    assert branch.run("large").status == "succeeded"


def test_a_main_only_step_cannot_be_marked_safe_and_holds_up_what_needs_its_rows(shop, branch):
    branch.transform("fetched", "select 1 as n", main_only=True)
    branch.transform("after", "from fetched")

    with pytest.raises(Refused, match="only on main"):
        branch.mark_safe("fetched")
    assert branch.run().outcomes == {"fetched": "blocked", "after": "blocked"}
    merge(branch)
    assert column(shop.main, "after", "n") == [1]


def test_a_secret_is_never_shown_stored_copied_or_promoted(project, draft, home):
    secret = "s3cr3t/'value"
    draft.set_secret("token", secret)
    python(
        draft,
        "fetched",
        "print('using', token, os.environ['token'], [token])\nreturn pd.DataFrame({'n': [len(token)]})",
        "*, token",
    )
    python(draft, "leaky", "raise ValueError(f'bad {token}')", "*, token")
    draft.transform("leaky_sql", "select $token::int as n")
    with pytest.raises(RunFailed, match=r"bad \*{8}") as caught:
        draft.run()
    run = caught.value.run
    assert run.log("fetched") == 'using ******** ******** ["********"]\n'
    for name in ("leaky", "leaky_sql"):
        draft.delete_transformation(name)
    shop = project.dataflow("shop")
    shop.deploy()
    draft.set_secret("token", secret)
    branch = shop.create_branch("fix")

    assert (column(branch, "fetched", "n"), states(draft)["fetched"]) == ([len(secret)], "up to date")
    assert [each.name for each in branch.variables()] == ["least"]
    with pytest.raises(RunFailed, match="not copied to branches"):
        branch.run("fetched")
    with pytest.raises(Refused, match="is a secret"):
        draft.query("select $token")
    branch.set_secret("token", "mine")
    with pytest.raises(Refused, match="never promoted"):
        branch.submit("Mine", promote="token")
    assert "s3cr3t" not in repr((run.info, draft.variables(), project.audit()))
    # Another process reads the files: closing one here would release this process's locks on the database.
    (kept,) = map(Path, subprocess.check_output(["grep", "-rl", "s3cr3t", home], text=True).split())
    assert (kept.parent.name, kept.stat().st_mode & 0o077) == ("secrets", 0)
    draft.unset_variable("token")
    assert not kept.exists()
