import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ..store.servers import running_store
from .killing import kill
from .workload import PIECES, acknowledged, check_at_rest, set_up

ROOT = Path(__file__).parents[2]


@pytest.mark.timeout(900)
def test_a_kill_at_any_moment_leaves_the_project_whole():
    tally = kill(12, seed=7, server_every=7)

    assert {kind for kind, _ in tally} == {"kernel", "worker", "server", "approver"}


@pytest.mark.timeout(900)
def test_so_does_one_with_a_warehouse_in_a_store_that_is_killed_too(tmp_path_factory, monkeypatch):
    with running_store(tmp_path_factory.mktemp("own")) as store:
        monkeypatch.setenv("AWS_ENDPOINT_URL", store.endpoint)
        tally = kill(7, seed=8, server_every=5, store=store)

    assert {kind for kind, _ in tally} == {"kernel", "worker", "server", "approver", "store"}


CROWD = """
import random, sys
from tests.faults.workload import Work
from branchflow_jupyter import Refused
home, acknowledgements, seed = sys.argv[1], sys.argv[2], int(sys.argv[3])
work = Work(home, home, acknowledgements)
pieces = [work.importing, work.running, work.merging, work.cleaning] * 3 + [work.keying]
random.Random(seed).shuffle(pieces)
for number, piece in enumerate(pieces, seed * 100):
    try:
        piece(number)
    except Refused as refusal:
        assert "in conflict" in refusal.message, refusal
"""


def test_eight_processes_at_once_lose_nothing(home, tmp_path):
    set_up(home)
    acknowledgements = tmp_path / "acknowledged"

    crowd = [
        subprocess.Popen(
            [sys.executable, "-c", CROWD, home, acknowledgements, str(seed)], cwd=ROOT, stderr=subprocess.PIPE
        )
        for seed in range(1, 9)
    ]

    errors = "".join(process.communicate()[1].decode() for process in crowd)
    assert not errors, errors
    assert [process.returncode for process in crowd] == [0] * 8
    assert len(acknowledged(acknowledgements, "imported")) == 24
    assert len(acknowledged(acknowledgements, "history")) == 8
    assert acknowledged(acknowledgements, "merged")
    check_at_rest(home, acknowledgements)


FULL_DISK = """
import os, sys
from pathlib import Path
from branchflow_jupyter import Unavailable, RunFailed
from tests.faults.workload import PIECES, Work, check_at_rest, set_up
disk, acknowledgements = Path(sys.argv[1]), sys.argv[2]
home, filler = disk / "project", disk / "filler"
set_up(home)
work, failures = Work(home, home, acknowledgements), 0
for number, kilobytes in enumerate([0, 4, 12, 24, 48, 96, 160, 280], 1):
    for offset, piece in enumerate(PIECES):
        work.importing(number * 100 + 50 + offset)
        free = os.statvfs(disk)
        filler.write_bytes(bytes(free.f_bavail * free.f_frsize - kilobytes * 1024))
        try:
            getattr(work, piece)(number * 100 + offset)
        except (Unavailable, RunFailed) as error:
            assert "space" in str(error), error
            failures += 1
        filler.unlink()
    check_at_rest(home, acknowledgements)
print(failures)
"""


def test_a_full_disk_leaves_the_project_whole_and_the_next_command_works(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    small_disk = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--size", str(32 * 2**20), "--tmpfs", disk]

    done = subprocess.run(
        [*small_disk, sys.executable, "-c", FULL_DISK, disk, tmp_path / "acknowledged"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stderr) == (0, "")
    assert 0 < int(done.stdout) < 8 * len(PIECES)
