"""Does each operation to the model and to the product, and compares them."""

import contextlib
import tempfile
import time
from collections import Counter
from functools import cache, partial
from pathlib import Path

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed

from . import checking
from .cases import cases_of
from .checking import same
from .choosing import Chooser
from .model.outcomes import Skip, skip_if
from .model.world import World
from .product import Product, first_name, names_in


class Machine:
    def __init__(self, home):
        self.product, self.world, self.promises = Product(home), World(), checking.Promises()
        self.seen = {address: {} for address in self.world.branches}
        self.versions = {}
        """The model's table for each version in a history, by the dataset's name and the run that wrote it."""
        self.numbers = {}
        """The product's number for each of the model's versions of definitions."""
        self.last_versions, self.rows_of_data = {}, {}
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
        history = cache(self._history)
        predict = partial(before.after, verb, address, *(for_model or arguments), history=history, **options)
        made = before.made
        self.world, expected = predict()
        try:
            self.product.do(
                verb, address, names_in(before.branches[address]), *(for_product or arguments), **options
            )
            outcome, error = "done", None
        except RunFailed as failed:
            outcome, error = "failed", failed
        except (Refused, NotFound, Invalid) as refused:
            outcome, error = "refused", refused
        if self.world.made is not made:
            before.made = made
            self.world, expected = predict(data_ids=self._data_ids(address, verb))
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
            checking.check_no_empty_retired_column(
                self.world.branches[address], self.product.branches[address]
            )
        if outcome != "done":
            return outcome
        self.counts.update((case, "seen") for case in cases_of(operation, before, self.world))
        if verb == "import_file" and self._has_merged_files(address, arguments[0]):
            self.counts["compact", "seen"] += 1
        return "changed" if self.seen != seen or _states(before) != _states(self.world) else "no effect"

    def _history(self, address, name):
        runs = self.product.runs_in_history(address, self.seen[address][name].name)
        return [self.versions[name, run] for run in runs]

    def _data_ids(self, address, verb):
        """Of the branch that an operation runs steps on."""
        address = f"{address.split('/')[0]}/main" if verb == "merge" else address
        branch = self.product.branches[address]
        steps = {first_name(each.name): each.name for each in branch.transformations()}
        filled = {each.name for each in branch.datasets() if each.freshness != "not run"}
        return {
            (address, name): (data_id, self.product.rows(branch.rows(steps[name])))
            for name, data_id in self.product.data_ids(address).items()
            if steps.get(name) in filled
        }

    def _has_merged_files(self, address, name):
        branch = self.world.branches[address]
        if branch.definitions[name].mode is not True or self.world.has_partitions:
            return False
        return len(self._files(address, name)) < len(branch.own[name].parts)

    def _check(self, before, addresses):
        self.seen = {address: self.seen.get(address) for address in self.world.branches}
        for address in self.seen.keys() & addresses:
            branch, handle = self.world.branches[address], self.product.branches[address]
            was, earlier = before.branches.get(address), self.seen[address] or {}
            seen = self.seen[address] = checking.look_at(self.product, address)
            if not was or was.version is not branch.version:
                checking.check_code(branch, handle)
                self.numbers[branch.version] = handle.info().version
            checking.check_datasets(branch, seen)
            checking.check_up_to_date_equals_a_recomputation(branch, seen)
            checking.check_keys(branch, seen)
            if not was or was.own != branch.own or seen != earlier:
                checking.check_data_ids(branch, self.product.data_ids(address), self.rows_of_data)
            for name in seen.keys() & branch.own.keys():
                awaits = seen[name].rows is None and (not was or was.own.get(name) is not branch.own[name])
                if awaits or seen[name] != earlier.get(name):
                    (last,) = handle.history(seen[name].name, 1)
                    # A clone is a version if production's files are split in another way than the copy's were.
                    cloned = self.done[-1].verb == "clone"
                    if was and name in earlier and was.own.get(name) is branch.own[name] and not cloned:
                        same(
                            f"The version of {name} on {address}",
                            last.number,
                            self.last_versions[address, name],
                        )
                        self.counts["move rows and make no version", "seen"] += self._moved(address, name)
                    self.last_versions[address, name] = last.number
                    table = self.versions.setdefault((name, last.run), branch.own[name])
                    same(
                        f"The last version of {name} on {address}",
                        Counter(table.rows),
                        Counter(branch.own[name].rows),
                    )
        self.promises.check(self.seen)

    def _moved(self, address, name):
        return any(file.partition for file in self._files(address, name))

    def _files(self, address, name):
        return self.product.files(address, self.seen[address][name].name)

    def _restore_version(self, operation):
        """A merge or an update that renames makes two of the product's versions, and one of the model's."""
        _, address, (back,), _ = operation
        skip_if(address not in self.world.branches)
        line = self.world.branches[address].version.line()
        skip_if(back >= len(line) - 1)
        return self._on_both(operation, for_product=(self.numbers[line[back]],))

    def _restore_dataset(self, operation):
        _, address, (name, back), _ = operation
        skip_if(name not in self.seen.get(address, ()) or self.seen[address][name].rows is None)
        history = self.product.branches[address].history(self.seen[address][name].name, back + 1)
        tables = [self.versions[name, each.run] for each in history]
        return self._on_both(operation, (name, tables), (name, history[-1].number))

    def _hold(self, operation):
        _, address, (name,), _ = operation
        skip_if(name not in self.seen.get(address, ()) or self.seen[address][name].rows is None)
        seen = self.seen[address][name]
        self.held.append((self.product.branches[address].rows(seen.name), seen.rows))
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
        for handle in self.product.branches.values():
            checking.check_export_applies_as_no_change(handle)
        self._check(self.world, self.world.branches)
        checking.check_at_rest(self.product, self.world)


def _states(world):
    return {address: (b.version, b.deployed, b.variables, b.waiting) for address, b in world.branches.items()}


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
    """Takes the list that a disagreement prints, which needs `op`, `Code` and `Keyed`."""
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
