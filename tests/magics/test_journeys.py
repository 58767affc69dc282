import os
import signal
import subprocess
import sys
import threading

import pandas as pd
import polars as pl
import pytest

from branchflow_jupyter import Refused, RunFailed

from ..support import python, states, total


def test_results_have_the_promised_attributes(notebook, shop):
    notebook("%dataflow use shop\n%branch create fix")

    run = notebook("%%run_transform large\nfrom orders")
    shown = notebook("%dataset show large")
    request = notebook('%merge submit --title "All orders?"')
    approved = notebook("%merge approve")

    assert (run.status, run.outcomes, notebook(f"%runs show {run.id}").id) == (
        "succeeded",
        {"large": "computed"},
        run.id,
    )
    assert (shown.row_count, shown.sensitivity, shown.orphaned) == (3, "internal", False)
    assert [(column.name, column.type) for column in shown.columns] == [("id", "Long"), ("amount", "Long")]
    assert (request.status, request.conflicts) == ("open", ())
    assert (approved.id, approved.status, approved.run.outcomes["large"]) == (
        request.id,
        "approved",
        "reused",
    )
    assert isinstance(notebook("%dataset read total"), pd.DataFrame)
    assert notebook("%dataset read total@main --as polars").equals(pl.DataFrame({"amount": [60]}))


def test_a_query_cell_stores_a_pandas_frame(notebook, shop):
    notebook("%dataflow use shop")
    notebook("%%query found\nselect id from orders where amount > $least")

    assert notebook("found").to_dict("list") == {"id": [3]}
    assert "2 rows · large from main" in notebook.text("%query select #1, '# x' from large # the big ones")


def test_every_magic_in_a_cell_shows_its_result_unless_assigned(notebook, shop):
    text = notebook.text("%dataflow use shop\nquiet = %branch list\n%variable\n%whoami")

    assert [word in text for word in ("Dataflow shop", "created", "least", "You are ann")] == [
        True,
        False,
        True,
        True,
    ]


def test_every_subject_shows_with_no_verb(notebook, branch):
    branch.transform("large", "from orders")
    branch.submit("Nothing yet")
    notebook("%dataflow use shop")

    for magic, expected in {
        "dataflow": "in production",
        "branch": "PRODUCTION",
        "transform": "large",
        "runs": "deploy",
    }.items():
        assert expected in notebook.text(f"%{magic}")
    assert "Nothing yet" in notebook.text("%merge")
    assert "Nothing yet" in notebook.text("%whoami")
    assert "Nothing yet" not in notebook.text("%whoami --as bob")


def test_users_text_stays_text_in_html(notebook):
    notebook("import pandas as pd; frame = pd.DataFrame({'<i>name': ['<script>x</script> $a$']})")
    notebook('%dataflow create shop\n%dataset import t --frame frame --title "<b>"')

    html = notebook.bundle("%dataset show t")["text/html"]

    assert not any(tag in html for tag in ("<i>", "<script>", "<b>", "$a$"))
    assert "&lt;script&gt;" in html


def test_a_loaded_cell_saves_what_is_already_there(notebook, draft):
    python(
        draft, "copy", "return rows", "rows", pure=True, inputs={"rows": "large"}, types={"a b": "decimal"}
    )
    notebook("%dataflow use shop\n%transform load copy")

    assert notebook(notebook.shell.rl_next_input).changes == ()


def test_deleting_needs_confirmation(notebook, branch):
    notebook("%dataflow use shop\n%branch switch fix")

    for line in ("%transform delete total", "%branch delete fix", "%dataflow delete shop"):
        with pytest.raises(Refused, match="--yes"):
            notebook(line)
        notebook(f"{line} --yes")
    assert notebook("%dataflow") == []


def test_a_cell_meant_for_a_deleted_branch_never_lands_on_production(notebook, shop):
    notebook("%dataflow use shop\n%branch create fix")
    notebook("%%transform large\nfrom orders")
    notebook("%merge submit --title All --delete-branch\n%merge approve")

    with pytest.raises(Refused, match="'fix' was deleted"):
        notebook("%variable set least 30")
    assert notebook("%dataset read total").amount[0] == total(shop.main) == 60
    assert notebook("%merge approve").status == "approved"


def test_interrupting_the_cell_cancels_the_run(notebook, branch, gate, request):
    # A shell's background job starts with the signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    notebook("%dataflow use shop\n%branch switch fix")
    threading.Thread(target=lambda: (gate.wait_until_reached(), os.kill(os.getpid(), signal.SIGINT))).start()

    with pytest.raises(RunFailed, match=r"Interrupted\. Run \d+ was cancelled"):
        notebook("%run_transform slow")

    assert (branch.runs()[0].status, states(branch)["slow"]) == ("cancelled", "not run")


def test_loading_the_extension_loads_no_engine():
    script = (
        "import sys, IPython; IPython.InteractiveShell.instance().run_line_magic('load_ext', 'branchflow_jupyter');"
        "print({'pandas', 'polars', 'pyarrow', 'duckdb', 'sqlalchemy', 'sqlglot', 'pyiceberg', 'ipywidgets'}"
        " & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
