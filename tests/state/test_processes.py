"""Several processes with one project open."""

import subprocess
import sys

import pytest

from branchflow_jupyter import connect

from ..support import python, read, states, total


def start(home, code):
    script = (
        f"import branchflow_jupyter as bf\nshop = bf.connect({str(home)!r}, 'ann').dataflow('shop')\n{code}"
    )
    return subprocess.Popen([sys.executable, "-c", script])


def test_a_run_whose_process_died_is_interrupted_and_blocks_nothing(branch, home, gate):
    branch.transform("fresh", "select 1 as n")
    python(branch, "slow", f"{gate.code}\nreturn fresh", "fresh")
    with start(home, "shop.branch('fix').run()") as process:
        gate.wait_until_reached()
        process.kill()

    branch.transform("fresh", "select 'text' as n")
    branch.run("fresh")

    assert [run.status for run in branch.runs()] == ["succeeded", "interrupted"]
    assert (read(branch, "fresh").to_pylist(), states(branch)["slow"]) == ([{"n": "text"}], "not run")


def test_a_run_is_cancelled_from_another_process(project, branch, home, gate):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    with start(home, "shop.branch('fix').run()") as process:
        gate.wait_until_reached()
        assert project.run(branch.runs()[0].id).cancel().status == "cancelled"
    assert process.returncode == 1


def test_the_nearest_project_above_is_found_and_ignores_itself_in_git(tmp_path, monkeypatch):
    (tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a")
    connect().create_dataflow("shop")
    monkeypatch.chdir(tmp_path / "a" / "b")

    assert [dataflow.name for dataflow in connect().dataflows()] == ["shop"]
    assert (tmp_path / "a" / ".branchflow" / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("edited", [("large", "total"), ("total", "total")])
def test_two_requests_approved_at_once_both_land_or_one_conflicts(project, shop, home, tmp_path, edited):
    code = {
        "large": "select id, amount + {} as amount from orders",
        "total": "select sum(amount) + {} as amount from large",
    }
    ids = []
    for n, name in enumerate(edited, 1):
        branch = shop.create_branch(f"b{n}")
        branch.transform(name, code[name].format(n))
        ids.append(branch.submit("At once").id)
    together = (
        f"import pathlib, time\nready = pathlib.Path({str(tmp_path)!r})\n(ready / '{{0}}.ready').touch()\n"
        "while len(list(ready.glob('*.ready'))) < 2: time.sleep(0.001)\nshop.link.approve({0})"
    )

    codes = [process.wait() for process in [start(home, together.format(each)) for each in ids]]

    statuses = [project.request(each).status for each in ids]
    assert statuses == ["conflict" if code else "approved" for code in codes]
    assert (statuses, total(shop.main)) in (
        [(["approved"] * 2, 65)]
        if "large" in edited
        else [(["approved", "conflict"], 51), (["conflict", "approved"], 52)]
    )
