"""Kills real processes at random moments. `python -m tests.faults.killing 1000 [SEED [store]]` is the soak test."""

import contextlib
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import psutil

from branchflow_jupyter import BranchflowError, connect

from ..store.servers import move, new_uri, running_store
from ..support import eventually, jupyter_server, use_store
from .correcting import propose
from .workload import PIECES, Work, acknowledged, check_at_rest, check_while_working, set_up

_KILLS_PER_PROJECT = 50

# Forked from a process that has imported everything and run nothing, a kernel starts at once.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [__package__ + ".workload", "branchflow_jupyter.warehouse.metadata", "pandas"]
)


def _work(home, acknowledgements, seed, endpoint):
    use_store(endpoint)
    Work(home, home, acknowledgements).for_ever(seed)


def _approve(home, acknowledgements, request, number, endpoint):
    use_store(endpoint)
    work = Work(home, home, acknowledgements)
    work.acknowledge("correcting", number)
    work.approving(request, number)
    work.for_ever(number // 10_000)


class Killer:
    def __init__(self, folder, chance, tally, store=None):
        self.folder, self.home, self.chance, self.tally = folder, folder / "project", chance, tally
        self.acknowledgements, self.seed = folder / "acknowledged", 0
        self.store, self.endpoint = store, os.environ.get("AWS_ENDPOINT_URL", "")
        if store:
            move(self.home, new_uri())
        set_up(self.home)

    def _begun(self):
        return sum(len(acknowledged(self.acknowledgements, piece)) for piece in PIECES)

    def _kill_soon(self, kind, choose, begun):
        """Once new work has begun, wait a random moment, and kill."""
        eventually(lambda: self._begun() > begun)
        time.sleep(self.chance.uniform(0, 0.6))
        with contextlib.suppress(psutil.NoSuchProcess):
            eventually(choose).kill()
            lines = [line.split()[0] for line in self.acknowledgements.read_text().splitlines()]
            self.tally[kind, next(word for word in reversed(lines) if word in PIECES)] += 1

    def a_worker_and_then_its_kernel(self):
        self.seed += 1
        begun = self._begun()
        started = _processes.Process(
            target=_work, args=(self.home, self.acknowledgements, self.seed, self.endpoint)
        )
        started.start()
        try:
            kernel = psutil.Process(started.pid)

            def a_worker():
                workers = [each for each in kernel.children() if each.status() != psutil.STATUS_ZOMBIE]
                return workers and self.chance.choice(workers)

            self._kill_soon("worker", a_worker, begun + 1)
            check_while_working(self.home, self.acknowledgements)
            self._kill_soon("kernel", lambda: kernel, self._begun())
        finally:
            started.kill()
            started.join()
        check_at_rest(self.home, self.acknowledgements)

    def an_approval(self):
        """Other kills come too soon for the end of a correction. Its erasure begins once it is approved."""
        self.seed += 1
        project, begun, number = connect(self.home, "ann"), self._begun(), self.seed * 10_000
        erase = self.tally["approver", "correcting"] % 3 != 1
        request = propose(project.dataflow("shop"), number, erase=erase).id
        started = _processes.Process(
            target=_approve, args=(self.home, self.acknowledgements, request, number, self.endpoint)
        )
        started.start()
        try:
            eventually(lambda: self._begun() > begun)
            if late := self.tally["approver", "correcting"] % 2 == 0:
                eventually(lambda: project.request(request).status == "approved")
            time.sleep(self.chance.uniform(0, 0.1 if late else 1))
        finally:
            started.kill()
            started.join()
        self.tally["approver", "correcting"] += 1
        check_at_rest(self.home, self.acknowledgements)

    def the_store(self):
        """It comes back while requests are still being retried, or after they have failed."""
        self.seed += 1
        begun = self._begun()
        started = _processes.Process(
            target=_work, args=(self.home, self.acknowledgements, self.seed, self.endpoint)
        )
        started.start()
        try:
            self._kill_soon("store", lambda: psutil.Process(self.store.process.pid), begun + 1)
            self.store.stop()
            if self.chance.random() < 0.5:
                failed = self._begun()
                eventually(lambda: self._begun() > failed, 180)
            self.store.start()
            back = self._begun()
            eventually(lambda: self._begun() > back + 1, 180)
        finally:
            started.kill()
            started.join()
        check_at_rest(self.home, self.acknowledgements)

    def a_server(self):
        self.seed += 1
        with jupyter_server(
            self.folder / f"server{self.seed}", environment={"BRANCHFLOW_HOME": str(self.home)}
        ) as server:
            work, begun = Work(f"{server.url}?token=secret", self.home, self.acknowledgements), self._begun()

            def until_it_dies():
                with contextlib.suppress(BranchflowError):
                    work.for_ever(self.seed, errors=())

            client = threading.Thread(target=until_it_dies)
            client.start()
            self._kill_soon("server", lambda: psutil.Process(server.process.pid), begun + 3)
            client.join()
        check_at_rest(self.home, self.acknowledgements)


def kill(times, seed, *, server_every=12, store=None):
    """How many processes of each kind were killed, and during what. Raises at the first thing that does not hold."""
    chance, tally, rounds = random.Random(seed), Counter(), 0
    while tally.total() < times:
        with tempfile.TemporaryDirectory() as folder:
            killer, goal = (
                Killer(Path(folder), chance, tally, store),
                min(times, tally.total() + _KILLS_PER_PROJECT),
            )
            while tally.total() < goal:
                rounds += 1
                if rounds % server_every == 0:
                    killer.a_server()
                elif store and rounds % server_every == 3:
                    killer.the_store()
                elif rounds % 4 == 1:
                    killer.an_approval()
                else:
                    killer.a_worker_and_then_its_kernel()
    return tally


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place, contextlib.ExitStack() as stack:
        if found := "store" in sys.argv and stack.enter_context(running_store(Path(place))):
            use_store(found.endpoint)
        killed = kill(int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1, server_every=25, store=found)
    print(
        f"{killed.total()} kills, and the project was whole after each.\n\n| Killed | {' | '.join(PIECES)} |"
    )
    for kind in ("kernel", "worker", "server", "approver", "store"):
        print(f"| {kind} | {' | '.join(str(killed[kind, piece]) for piece in PIECES)} |")
