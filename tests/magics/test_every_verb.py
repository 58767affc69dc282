"""The verbs that the other journeys do not reach, each with something that it must show."""

import pytest

from branchflow_jupyter import Invalid, Refused, RunFailed
from branchflow_jupyter.magics.completion import candidates
from branchflow_jupyter.magics.loading import MAGICS

from ..support import ORDERS, batch, ids, merge, python, total


def play(notebook, script):
    for cell, expected in script:
        assert expected in notebook.text(cell), cell


def test_datasets_and_the_library(notebook, draft, tmp_path):
    (tmp_path / "my file.csv").write_text("id;note\n1;NA\n")
    play(
        notebook,
        [
            (
                '%dataflow use shop\n%dataset import notes "my file.csv" --null NA --label raw',
                "1 row from my file.csv",
            ),
            ("%dataset set notes --title Notes --class bronze", "title: Notes"),
            ('%dataset describe notes id "Its order"\n%dataset show notes', "id: Its order"),
            ("%dataset drop-column notes note --yes", "Deleted the column 'note'"),
            ("%dataset history notes", "drop-column"),
            ("%dataset reference notes --yes", "once it is in production"),
            ("%dataflow deploy --reference-all\n%library --label raw", "shop.notes"),
            ("%library rename-label raw fresh\n%library labels", "fresh"),
            ("%library remove-label fresh\n%library fresh", "Nothing in the library"),
            ("%dataset export shop.total total.csv", "1 row"),
            ("%branch create fix\n%dataset reset large --yes", "Emptied"),
            ("%dataset clone large\n%dataset discard large", "no copy"),
            ("%dataset delete notes --yes", "orphan"),
            ("%dataflow graph", "inherited"),
            ("%dataflow audit --user ann", "dataset.reset"),
        ],
    )
    for line in ("reset large", "reference large", "delete large"):
        with pytest.raises(Refused, match="--yes"):
            notebook(f"%dataset {line}")
    with pytest.raises(Refused, match="in production"):
        notebook("%dataset drop-column large id")


def test_grants_and_approvers_are_kept_for_when_a_team_uses_the_project(notebook, draft):
    play(
        notebook,
        [
            ("%dataflow use shop\n%dataset access total", "Everyone"),
            ("%dataset set orders --sensitivity restricted\n%dataset grant orders bob", "not a team's"),
            ("%dataset grant total group:sales cy", "bob (on orders), group:sales, cy"),
            ("%dataset revoke total cy sales\n%dataflow audit", "dataset.revoke"),
            ("%dataflow set --approvers cy group:leads", "beside the owner: cy, group:leads"),
            ("%dataflow set --approvers\n%dataflow audit", "the owner alone"),
        ],
    )
    with pytest.raises(Invalid, match="nothing to set"):
        notebook("%dataflow set")


def test_modules_checks_secrets_and_schedules(notebook, branch, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "s3cr3t")
    monkeypatch.setattr("getpass.getpass", lambda prompt: "typed")
    play(
        notebook,
        [
            ("%dataflow use shop\n%branch switch fix\n%module", "No modules"),
            ("%%module rates\nRATE = 2", "Saved rates"),
            ("%module show rates\n%module load rates\n%module delete rates --yes", "RATE = 2"),
            ("%%check small --on large\nfrom large where amount > 99", "Saved small"),
            ("%check\n%check load small\n%check delete small --yes", "amount > 99"),
            (
                "%variable set token --secret --from-env MY_TOKEN\n%variable set other --secret\n%variable",
                "other     (secret)",
            ),
            ('%schedule set "0 6 * * 1-5" --timezone Europe/Paris\n%schedule', "06:00"),
            ("%schedule off\n%schedule", "no schedule"),
            ("%%transform large --unsafe\nfrom orders", "unsafe: no → yes"),
            ("%transform mark-safe large\n%run_transform --dry-run", "its code differs"),
            ("%branch versions\n%branch restore 3", "Changed transformation large"),
        ],
    )
    with pytest.raises(Invalid, match="never typed in a cell"):
        notebook("%variable set token s3cr3t --secret")


def test_debugging_gives_the_function_its_real_inputs_and_a_scratch_context(notebook, branch):
    branch.module("rates", "RATE = 2")
    branch.set_secret("token", "s3cr3t")
    body = (
        "import rates\nctx.state['n'] = 1\nreturn large.collect()['amount'].sum() * rates.RATE / (least - 20)"
    )
    python(branch, "ratio", body, "large: pl.LazyFrame, ctx, *, least, token=None")

    shown = notebook.text("%dataflow use shop\n%branch switch fix\n%transform debug ratio")

    assert "transform(large, ctx, least=least" in shown
    assert notebook("transform(large, ctx, least=21), ctx.state, 'token' in globals()") == (
        100,
        {"n": 1},
        False,
    )
    with pytest.raises(ZeroDivisionError) as caught:
        notebook("transform(large, ctx, least=least)")
    assert (
        caught.traceback[-1]
        .path.read_text()
        .splitlines()[caught.traceback[-1].lineno]
        .endswith("(least - 20)")
    )


def test_review(notebook, shop, branch):
    other = shop.create_branch("other")
    for each, n in ((other, 1), (branch, 2)):
        each.transform("total", f"select sum(amount) + {n} as amount from large")
        each.transform("large", f"from orders where id > {n} - 2")
    merge(other)
    play(
        notebook,
        [
            ("%dataflow use shop\n%branch switch fix\n%branch update", "conflicts with production"),
            ("%merge resolve --name large --theirs", "total: both branches edited the same lines"),
            ("%merge submit --title More", "conflict"),
            (
                "%%merge resolve --name total\nselect sum(amount) + 3 as amount from large",
                "an edited version",
            ),
            ("%branch update\n%run_transform\n%diff total", "1 added, 1 removed"),
            ("%diff", "The same rows on both: large, orders"),
            ('%merge comment "Is it right?"\n%merge rehearse', "Rehearsal"),
            ("%merge approve", "Is it right?"),
            ("%merge revert", "On revert/"),
            ('%merge reject --comment "No"', "rejected"),
            ("%merge submit --title Again\n%merge close", "closed"),
        ],
    )
    assert total(shop.main) == 63


def test_lineage_and_impact(notebook, project, shop, branch):
    shop.main.reference("large")
    mart = project.as_user("bob").create_dataflow("mart").main
    mart.transform("ids", "select id from shop.large")
    play(
        notebook,
        [
            ("%dataflow use shop\n%branch switch fix\n%lineage orders id", "mart.ids  id       values"),
            ("%lineage large id", "orders   amount   a filter, join or grouping"),
            ("%lineage total", "Reaches\nNo other dataset."),
            ("%%transform large\nselect nosuch from orders", "'large' cannot run as it is"),
            ("%run_transform --dry-run", 'Referenced column "nosuch" not found'),
            ("%%transform large\nselect amount from orders", "Once merged, this breaks 'mart.ids'"),
            ("%merge submit --title Less", "It breaks mart.ids (bob)."),
        ],
    )
    assert list(candidates(notebook.shell.branchflow, MAGICS["%lineage"], ["orders"], "")) == ["id", "amount"]
    assert notebook("found = %lineage total amount\nfound.upstream") == {"large.amount", "orders.amount"}
    with pytest.raises(Refused, match="--break-readers"):
        notebook("%merge approve")
    play(
        notebook,
        [
            ("%merge approve --break-readers", "approved"),
            ("%whoami --as bob", "Request 1 of 'shop' was approved, and breaks 'mart.ids'."),
        ],
    )


def test_sensitive_rows_are_in_no_picture(notebook, shop, branch):
    branch.import_frame("people", ORDERS.append_column("name", [["Secretia"] * 3]), sensitivity="restricted")
    notebook("%dataflow use shop\n%branch switch fix")

    for cell in ("%dataset show people", "%query from people", "%diff people", "%diff"):
        assert "Secretia" not in str(notebook.bundle(cell))
    assert "Secretia" in notebook.text("people = %dataset read people\npeople")


def test_a_failed_runs_hint_drops_the_kept_batch(notebook, draft):
    draft.transform("log", "select if(id = 666, error('bad'), id) as id from orders", mode="append")
    for number in (666, 7):
        draft.import_frame("orders", batch(number))
    with pytest.raises(RunFailed) as failure:
        notebook("%dataflow use shop\n%run_transform log")

    assert "kept for 'log'" in notebook.text(failure.value.hint.split("`")[-2] + " --yes")
    notebook("%run_transform log")
    assert ids(draft) == [1, 2, 3, 7]


def test_a_correction_by_magics(notebook, shop):
    notebook("%dataflow use shop\n%branch create fix\n%dataset rename orders sales")
    assert "Rebuilt it from 3 rows, which gave 2." in notebook.text(
        "%%dataset rebuild sales --erase\nfrom sales where id <> 3"
    )
    notebook("%%transform total --rebuild\nselect sum(amount)::varchar as amount from large")

    shown = notebook.text("%merge submit --title Correct")

    for words in (
        "orders is renamed to sales",
        "Rebuilds and erases sales",
        "1 of its 3 rows goes",
        "from what derives from it: 'large', 'total'",
        "The column amount changes from Long to String.",
    ):
        assert words in shown
    notebook("%merge approve")
    assert shop.main.read("total").to_pylist() == [{"amount": "20"}]
