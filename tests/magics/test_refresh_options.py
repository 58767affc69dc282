"""Partitions, upsert and history, as they are typed."""

import pytest

from branchflow_jupyter.cli import main as command


@pytest.fixture
def sales(notebook, project, tmp_path):
    (tmp_path / "first.csv").write_text("id,day,n,gone\n1,2024-01-01,1,false\n2,2024-02-01,2,false\n")
    (tmp_path / "late.csv").write_text("id,day,n,gone\n1,2024-01-02,3,false\n")
    notebook("%dataflow create shop")
    keyed = "--mode upsert --key id --latest-by day --deleted-when gone"
    notebook(f'%dataset import sales first.csv {keyed} --partition-by "month(day)"')
    return project.dataflow("shop").main


def test_a_dataset_shows_its_options_and_each_can_be_removed(notebook, sales):
    shown = notebook.text("%dataset show sales")
    assert "upsert, 2 partitions by month(day)" in shown
    assert "Key id; latest by day; deleted when gone." in shown

    notebook("%dataset set sales --no-partition-by --no-latest-by --no-deleted-when")

    assert "Key id.\nIts rows have yet to move out of their partitions." in notebook.text(
        "%dataset show sales"
    )
    notebook("%run_transform")
    assert "partition" not in notebook.text("%dataset show sales")


def test_a_loaded_cell_keeps_them(notebook, sales):
    notebook("%dataset import today first.csv")
    header = '--mode history --key id --latest-by day --close-missing --partition-by "month(day)" id'
    notebook(f"%%transform first {header}\nfrom today")

    notebook("%transform load first")
    notebook(notebook.shell.rl_next_input.replace("first", "second"))

    options = sales.transformation("second").options
    assert options == sales.transformation("first").options
    assert (options["partition_by"], options["close_missing"]) == (("month(day)", "id"), True)
    notebook("%%transform second --no-close-missing --no-partition-by\nfrom today")
    assert sales.transformation("second").options.keys() == options.keys() - {"close_missing", "partition_by"}


def test_a_dry_run_says_how_in_a_cell_and_in_a_terminal(notebook, sales, capsys):
    notebook(
        '%%transform daily --partition-by "month(day)" --run\nselect day, sum(n) as n from sales group by 1'
    )
    notebook("%dataset import sales late.csv")

    assert "1 of 2 partitions" in notebook.text("%run_transform --dry-run")
    capsys.readouterr()
    assert command(["run", "shop", "--dry-run"]) == 0
    assert "1 of 2 partitions" in capsys.readouterr().out
    assert "1 of 2 partitions" in notebook.text("%run_transform")
