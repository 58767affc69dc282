"""Does each operation to the model and to the product, and compares them."""

import contextlib
import tempfile
import time
from collections import Counter
from pathlib import Path

from branchflow_jupyter import NotFound, Refused, RunFailed

from . import checking
from .checking import same
from .choosing import Chooser
from .model.outcomes import Skip, skip_if
from .model.world import World
from .product import Product


class Machine:
    def __init__(self, home):
        self.product, self.world, self.promises = Product(home), World(), checking.Promises()
        self.seen = {address: {} for address in self.world.branches}
        self.versions = {}
        """The model's table for each version in a history, by the dataset's name and the run that wrote it."""
        self.held, self.done, self.outcomes, self.counts = [], [], [], Counter()

    def apply(self, operation):
        """Do it and check the outcome, unless it makes no sense here."""
        self.done.append(operation)
        try:
            outcome = getattr(self, f"_{operation.verb}", self._on_both)(operation)
        except Skip:
            self.done.pop()
        else:
            self.counts[operation.verb, outcome] += 1
            self.outcomes.append(outcome)

    def _on_both(self, operation, for_model=None, for_product=None):
        verb, address, arguments, options = operation
        before, seen = self.world, dict(self.seen)
        self.world, expected = before.after(verb, address, *(for_model or arguments), **options)
        try:
            self.product.do(verb, address, *(for_product or arguments), **options)
            outcome, error = "done", None
        except RunFailed as failed:
            outcome, error = "failed", failed
        except (Refused, NotFound) as refused:
            outcome, error = "refused", refused
        same(f"The outcome ({error})", outcome, expected)
        same("The conflicts", self.product.conflicts, self.world.conflicts)
        if outcome == "done":
            self.promises.note(self.world, operation)
        on_main = address.endswith("/main") or verb == "merge"
        self._check(before, self.world.branches if on_main else {address, f"{address.split('/')[0]}/main"})
        for other in seen.keys() & self.seen.keys():
            if self.world is before or (not on_main and other != address):
                same(f"{other} changed, though it must not", self.seen[other], seen[other])
        if verb == "deploy" and outcome == "done":
            checking.check_no_empty_retired_column(self.product.branches[address])
        if outcome != "done":
            return outcome
        self.counts.update((case, "seen") for case in _cases(operation, before, self.world))
        return "changed" if self.seen != seen or _states(before) != _states(self.world) else "no effect"

    def _check(self, before, addresses):
        self.seen = {address: self.seen.get(address) for address in self.world.branches}
        for address in self.seen.keys() & addresses:
            branch, handle = self.world.branches[address], self.product.branches[address]
            was, earlier = before.branches.get(address), self.seen[address] or {}
            seen = self.seen[address] = checking.look_at(self.product, address)
            if not was or was.version is not branch.version:
                checking.check_code(branch, handle)
            checking.check_datasets(branch, seen)
            checking.check_up_to_date_equals_a_recomputation(branch, seen)
            for name in seen.keys() & branch.own.keys():
                if seen[name] != earlier.get(name):
                    (last,) = handle.history(name, 1)
                    table = self.versions.setdefault((name, last.run), branch.own[name])
                    same(f"The last version of {name} on {address}", table.rows, branch.own[name].rows)
        self.promises.check(self.seen)

    def _restore_dataset(self, operation):
        _, address, (name, back), _ = operation
        skip_if(name not in self.seen.get(address, ()) or self.seen[address][name].rows is None)
        history = self.product.branches[address].history(name, back + 1)
        tables = [self.versions[name, each.run] for each in history]
        return self._on_both(operation, (name, tables), (name, history[-1].number))

    def _hold(self, operation):
        _, address, (name,), _ = operation
        skip_if(name not in self.seen.get(address, ()) or self.seen[address][name].rows is None)
        self.held.append((self.product.branches[address].rows(name), self.seen[address][name].rows))
        return "changed"

    def _clean(self, operation):
        self.product.clean()
        self._check(self.world, self.world.branches)
        kept = [each for each in self.held if checking.check_held_rows(*each)]
        self.counts["held rows are kept", "seen"] += len(kept)
        self.counts["held rows are no longer kept", "seen"] += len(self.held) - len(kept)
        self.held = kept
        return "changed"

    def finish(self):
        self._check(self.world, self.world.branches)
        checking.check_at_rest(self.product, self.world)


def _states(world):
    return {address: (b.version, b.deployed, b.variables, b.waiting) for address, b in world.branches.items()}


def _cases(operation, before, after):
    """The notable things that a successful operation did, so that a test can tell that they happen."""
    verb, address, arguments, options = operation
    was = before.branches[address]
    yield from (f"{verb} with {option}" for option, value in options.items() if value)
    if verb == "import_file":
        name, append, file = arguments
        yield f"import {'on a branch' if was.production else 'in production' if was.deployed else 'in a draft'}"
        if not file or (name in was.own and was.own[name].batch_of(file)):
            yield f"import {'an old' if file else 'an empty'} file to {'append' if append else 'replace'}"
    if after.conflicts:
        yield f"{verb} with a conflict on {address.split('/')[1]}"
    for address in before.branches.keys() & after.branches.keys() if verb in ("run", "merge") else ():
        old, new = before.branches[address], after.branches[address]
        for name, table in new.own.items():
            held, code = old.own.get(name), name in new.definitions and new.definitions[name].code
            if held and code and table is not held:
                if old.waits_for(name):
                    yield f"{'append' if table.parts else 'pass on'} a batch that waited"
                if table.parts != held.parts:
                    where = "from the library" if "." in code.input else "in production"
                    yield f"append {'on a branch' if new.production else where}"
                if table.columns != held.columns:
                    yield "change columns"
                if table.fetched and held.fetched:
                    yield f"fetch {'the same' if table.batch == held.batch else 'a new'} batch"
            elif held and not code and table.parts != held.parts:
                yield "rows arrive in an append source"


@contextlib.contextmanager
def machine():
    with tempfile.TemporaryDirectory(prefix="machine-") as folder:
        made = Machine(Path(folder))
        try:
            yield made
        finally:
            made.product.close()


class Disagreement(AssertionError):
    def __init__(self, seed, operations, error, outcomes=()):
        lines = "".join(f"    {operation},\n" for operation in operations)
        super().__init__(f"Seed {seed}: {type(error).__name__}: {error}\nreplay([\n{lines}])")
        self.seed, self.operations, self.error, self.outcomes = seed, operations, error, outcomes


def play(seed, length):
    """One project of `length` operations. Returns how often each had which outcome."""
    with machine() as m:
        chooser = Chooser(seed)
        try:
            while len(m.done) < length:
                for operation in chooser.next(m.world):
                    m.apply(operation)
            m.finish()
        except Exception as error:
            raise Disagreement(seed, m.done, error, m.outcomes) from error
        return m.counts


def replay(operations):
    """Takes the list that a disagreement prints, which needs `choosing.op` and `model.definitions.Code`."""
    with machine() as m:
        for operation in operations:
            m.apply(operation)
        m.finish()
        return m.counts


def shorten(found, seconds):
    """Leave out operations for as long as the same check fails, or until the time is up."""
    deadline = time.monotonic() + seconds

    def without(positions):
        fewer = [each for position, each in enumerate(found.operations) if position not in positions]
        try:
            if time.monotonic() < deadline:
                replay(fewer)
        except Exception as error:
            if type(error) is type(found.error) and str(error)[:12] == str(found.error)[:12]:
                return Disagreement(found.seed, fewer, error)
        return found

    found = without({position for position, each in enumerate(found.outcomes) if each != "changed"})
    for size in (16, 8, 4, 2, 1):
        for end in range(len(found.operations) - 1, 0, -size):
            found = without(range(end - size, end))
    return found
