import signal
import subprocess
import sys
from pathlib import Path

from branchflow_jupyter.cli import main

from ..alerts.receivers import Hook
from ..support import python, total

COMMAND = Path(sys.executable).with_name("branchflow")


def test_exit_codes_are_honest(shop, home, monkeypatch, capsys):
    monkeypatch.setenv("BRANCHFLOW_HOME", str(home))
    monkeypatch.setenv("BRANCHFLOW_USER", "ann")
    assert main(["status"]) == 0
    shop.main.set_variable("least", "many")

    assert [main(line.split()) for line in ("status shop", "run shop --dry-run", "run shop", "run shpo")] == [
        1,
        0,
        1,
        1,
    ]
    assert "Did you mean 'shop'" in capsys.readouterr().err
    shop.main.set_variable("least", 20)
    assert main(["status"]) == 1  # Nothing is stale, but the last run failed.
    shop.main.set_variable("least", 0)
    assert [main(line.split()) for line in ("run shop total", "status")] == [0, 0]
    assert total(shop.main) == 60


def test_a_command_in_the_wrong_folder_fails_and_makes_no_project(tmp_path):
    done = subprocess.run([COMMAND, "status"], cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode, "no project" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_terminating_the_command_interrupts_its_run_and_that_is_told(branch, home, gate, monkeypatch):
    monkeypatch.setenv("BRANCHFLOW_USER", "ann")
    python(branch, "slow", gate.code)

    with Hook().open() as hook:
        branch.add_alert(hook.url)
        with subprocess.Popen([COMMAND, "run", "shop", "--branch", "fix", "--home", home]) as process:
            gate.wait_until_reached()
            process.send_signal(signal.SIGTERM)

    assert (process.returncode, branch.runs()[0].status) == (130, "interrupted")
    assert "Step: slow\nCause: The command was terminated" in hook.got[0]["message"]
