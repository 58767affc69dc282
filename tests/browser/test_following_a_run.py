from pathlib import Path

from playwright.sync_api import Locator, expect

from .lab import Lab, Notebook

GATED = """%%transform gated --python
import os, time

def transform(first):
    print("line\\n" * 100 + "waiting at the gate", flush=True)
    while not os.path.exists({gate!r}):
        time.sleep(0.05)
    print("line\\n" * 100 + "through", flush=True)
    return first
"""


def gated_notebook(lab: Lab, dataflow: str, gate: Path, *cells: str) -> Notebook:
    """Four cells that save three steps, of which the second waits until `gate` exists, and then `cells`."""
    return lab.new_notebook(
        f"%load_ext branchflow_jupyter\n%dataflow create {dataflow}",
        "%%transform first\nselect * from range(25) numbers(n)",
        GATED.format(gate=str(gate)),
        "%%transform last\nselect * from gated",
        *cells,
    )


def outcomes(view: Locator) -> Locator:
    return view.locator(".bf-Step-outcome")


def expect_the_end(log: Locator, words: str) -> None:
    expect(log).to_contain_text(words)
    assert log.evaluate("log => log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 2")


def statuses(lab: Lab, dataflow: str) -> list[str]:
    """Of the dataflow's runs, latest first, once they have ended."""
    runs = lab.server.call("run.list", on={"dataflow": dataflow, "branch": "main"})
    return [lab.server.wait_for_run(run["id"])["status"] for run in runs]


def test_a_run_shows_its_progress_and_can_be_stopped_both_ways(lab: Lab, tmp_path: Path) -> None:
    gate = tmp_path / "gate"
    notebook = gated_notebook(lab, "progress", gate, "print('before')\n%run_transform --all --force")
    view = notebook.output(4)

    notebook.start()
    expect(outcomes(view)).to_have_text(["computed", "running", "waiting"])
    expect(view.get_by_label("first")).to_contain_text("25 rows")
    expect(view.locator("header")).to_contain_text("1 of 3 steps")
    view.get_by_role("button", name="Log").click()
    expect_the_end(view.get_by_label("Log of gated"), "waiting at the gate")
    # Reading the log went through a subshell, whose "idle" must not be taken for the kernel's.
    notebook.wait_for_kernel("busy")

    notebook.interrupt()
    notebook.finish()
    assert statuses(lab, "progress") == ["cancelled"]
    expect(view.get_by_role("button", name="Cancel")).to_have_count(0)

    notebook.start([4])
    expect(outcomes(view)).to_have_text(["computed", "running", "waiting"])
    view.get_by_role("button", name="Cancel").click()
    notebook.finish()
    assert statuses(lab, "progress") == ["cancelled", "cancelled"]
    expect(outcomes(view)).to_have_text(["computed", "cancelled", "skipped"])

    notebook.start([4])
    expect(view.get_by_role("button", name="Cancel")).to_be_enabled()
    view.get_by_role("button", name="Log").click()
    gate.touch()
    notebook.finish()
    expect(outcomes(view)).to_have_text(["computed"] * 3)
    expect(view.locator(".bf-Run")).to_have_count(1)
    expect(view).to_contain_text("before")
    expect_the_end(view.get_by_label("Log of gated"), "through")
    # The printed line, the live output and the finished run. The second has left no gap.
    outputs = view.locator("> .lm-Widget")
    expect(outputs).to_have_count(3)
    expect(outputs.nth(1)).to_have_js_property("offsetHeight", 0)
    notebook.wait_for_kernel("idle")


def test_a_cell_shows_its_run_to_the_end_across_reloads(lab: Lab, tmp_path: Path) -> None:
    gate = tmp_path / "gate"
    notebook = gated_notebook(lab, "reloaded", gate, "%run_transform")
    notebook.start()
    expect(outcomes(notebook.output(4))).to_have_text(["computed", "running", "waiting"])

    def reload() -> Locator:
        lab.page.reload()
        view = lab.page.locator(".jp-Cell").nth(4).locator(".bf-Run")
        expect(outcomes(view)).to_have_text(["computed", "running", "waiting"])
        return view

    reload()  # The file has no output yet.
    notebook.save()
    view = reload()
    view.get_by_role("button", name="Log").click()
    expect_the_end(view.get_by_label("Log of gated"), "waiting at the gate")
    gate.touch()
    expect(view).to_have_attribute("data-status", "succeeded")
    expect_the_end(view.get_by_label("Log of gated"), "through")


def test_a_background_run_follows_itself_and_shows_its_failure_among_200_steps(
    lab: Lab, tmp_path: Path
) -> None:
    gate = tmp_path / "gate"
    notebook = gated_notebook(
        lab,
        "wide",
        gate,
        "%%transform broken\nselect missing from gated",
        "for n in range(196):\n"
        "    get_ipython().run_cell_magic('transform', f'step_{n}', f'select n + {n} as n from broken')",
        "%run_transform --background",
    )
    view = notebook.output(6)

    notebook.run()
    expect(view.locator("header")).to_contain_text("1 of 200 steps")
    view.get_by_role("button", name="1 running").click()
    expect(view.locator(".bf-Step-name")).to_have_text(["gated"])

    gate.touch()
    expect(view.get_by_role("status")).to_have_text("failed")
    view.get_by_role("button", name="1 failed").click()
    expect(view.get_by_label("broken").get_by_role("alert")).to_contain_text("missing")
    view.get_by_role("button", name="All 200").click()
    expect(view.get_by_role("listitem")).to_have_count(200)
    expect(view.get_by_role("listitem").last).not_to_be_in_viewport()


def test_a_grid_pages_beside_a_busy_cell_without_disturbing_it(lab: Lab, tmp_path: Path) -> None:
    gate = tmp_path / "gate"
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create beside\n%query select * from range(25)",
        # matplotlib shows and closes its figures on this event.
        "import os, time\nfired = []\nget_ipython().events.register('post_execute', lambda: fired.append(1))\n"
        f"print('started', flush=True)\nwhile not os.path.exists({str(gate)!r}):\n    time.sleep(0.05)\n"
        "print('fired', len(fired))",
    )

    notebook.start()
    expect(notebook.output(1)).to_contain_text("started")
    notebook.output(0).get_by_role("button", name="Last page").click()
    expect(notebook.output(0).locator("tbody td")).to_have_text(["20", "21", "22", "23", "24"])

    gate.touch()
    expect(notebook.output(1)).to_contain_text("fired 0")
