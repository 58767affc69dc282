"""Which operation comes next. Each project keeps to a few datasets, so that rare sequences happen."""

import random
from dataclasses import fields, replace
from typing import NamedTuple

from .model.definitions import Code, input_of
from .model.keyed import Keyed
from .model.tables import Table

IMPORTED, NOTHING, KEYED = "imported", None, "keyed"
DATASETS = {
    # Each name, whether it appends or is keyed, and what it can be made from. It starts as the first.
    "daily": (False, [IMPORTED]),
    "clean": (False, ["daily"]),
    "log": (True, ["clean", "daily"]),
    "archive": (True, ["log"]),
    "events": (True, [IMPORTED]),
    "a": (True, ["events"]),
    "copy": (True, ["events"]),
    "b": (True, ["a", "copy"]),
    "c": (True, ["b"]),
    "total": (False, ["a"]),
    "api": (False, [NOTHING]),
    "tidy": (False, ["api"]),
    "pulls": (True, ["api", "tidy"]),
    "x": (False, [IMPORTED, "daily"]),
    "x_log": (True, ["x"]),
    "y": (True, [IMPORTED, "events"]),
    "y_log": (True, ["y"]),
    "of_daily": (True, ["shop.daily"]),
    "of_clean": (True, ["shop.clean"]),
    "of_log": (True, ["shop.log"]),
    "of_a": (True, ["shop.a"]),
    "of_tidy": (True, ["shop.tidy"]),
    "seen": (KEYED, ["api"]),
}
REPEATING = {
    # The same few keys come again and again in these.
    "people": (KEYED, [IMPORTED]),
    "current": (False, ["people"]),
    "shown": (False, ["current"]),
    "changes": (True, ["people"]),
    "mirror": (KEYED, ["people"]),
    "snap": (False, [IMPORTED]),
    "staged": (False, ["snap"]),
    "dim": (KEYED, ["staged", "snap"]),
    "report": (False, ["dim"]),
    "cdc": (True, [IMPORTED]),
    "raw": (True, ["cdc"]),
    "state": (KEYED, ["raw", "cdc"]),
    "z": (KEYED, [IMPORTED, "cdc"]),
    "z_log": (True, ["z"]),
    "of_people": (True, ["shop.people"]),
    "of_staged": (KEYED, ["shop.staged"]),
    "of_raw": (KEYED, ["shop.raw"]),
}
DATASETS |= REPEATING
KEYS = range(2001, 2006)
THEMES = [
    # The datasets that a project starts with, and those that it may add.
    ("daily clean log", "archive"),
    ("daily log archive of_log", "clean"),
    ("daily clean of_daily of_clean", "log"),
    ("daily clean log of_clean", "archive of_log"),
    ("events a b c", "copy"),
    ("events a b total", "copy"),
    ("events a of_a", "b total"),
    ("api pulls", "tidy"),
    ("api tidy of_tidy", "pulls"),
    ("daily", "x x_log"),
    ("daily x", "x_log"),
    ("events", "y y_log"),
    ("events y", "y_log"),
    ("people current shown", "changes"),
    ("people changes of_people", "mirror current"),
    ("snap staged dim", "report"),
    ("snap staged of_staged", "dim"),
    ("cdc raw state of_raw", ""),
    ("cdc z", "z_log"),
    ("api seen", "tidy"),
]
WEIGHTS = {
    "import_file": 16,
    "run": 18,
    "transform": 12,
    "set_variable": 2,
    "reset": 3,
    "clone": 5,
    "discard": 3,
    "restore_dataset": 7,
    "delete": 4,
    "restore_version": 3,
    "switch_input": 2,
    "deploy": 0.3,
    "add_on_two_branches": 2,
    "take_over": 3,
    "create_branch": 6,
    "delete_branch": 1,
    "update": 3,
    "merge": 9,
    "revert": 2,
    "hold": 2,
    "clean": 1,
    "partition": 3,
    "import_many": 0.3,
}
CORRECTING = {"rebuild": 12, "undo_rebuild": 2, "rename": 6}
ON_MAIN = {"deploy", "create_branch", "revert", "add_on_two_branches", "take_over"}
NOT_IN_A_DRAFT = {"clone", "discard", "merge", "update", "delete_branch"}
ON_A_BRANCH = NOT_IN_A_DRAFT | {
    "transform",
    "reset",
    "delete",
    "restore_version",
    "switch_input",
    "partition",
    *CORRECTING,
}
BRANCHES = ("insisting", "yielding")


class Operation(NamedTuple):
    verb: str
    address: str
    arguments: tuple
    options: dict

    def __repr__(self):
        options = [f"{name}={value!r}" for name, value in self.options.items() if value]
        return f"op({', '.join([*map(_brief, (self.verb, self.address, *self.arguments)), *options])})"


def _brief(value):
    if not isinstance(value, Code | Keyed):
        return repr(value)
    given = [(f.name, getattr(value, f.name)) for f in fields(value) if getattr(value, f.name) != f.default]
    return f"{type(value).__name__}({', '.join(f'{name}={each!r}' for name, each in given)})"


def op(verb, address, *arguments, **options):
    return Operation(verb, address, arguments, options)


def dataflow_of(name):
    return "report" if name.startswith("of_") else "shop"


class Chooser:
    def __init__(self, seed):
        chance = random.Random(seed)
        self.chance, self.files, self.started, self.last = chance, {}, set(), None
        self.first, later = (names.split() for names in THEMES[seed % len(THEMES)])
        self.names = self.first + later
        self.weights = [weight * chance.choice([0.3, 1, 1, 2]) for weight in WEIGHTS.values()]
        self.python = chance.random() < 0.1
        self.modes = {
            name: self._keyed(name) if mode == KEYED else mode for name, (mode, _) in DATASETS.items()
        }
        if chance.random() < 0.4:
            self.weights[list(WEIGHTS).index("partition")] = 0
        # A dataset that is rebuilt or renamed is never deleted, so half of the projects do neither.
        self.weights += [weight * (seed // len(THEMES) % 2) for weight in CORRECTING.values()]

    def _keyed(self, name):
        """A dataset keeps its options for the whole project. What an extractor fetches has no column to go by."""
        history, has_columns = self.one_in(2), name in REPEATING
        latest_by, deleted_when = (has_columns and self.chance.random() < share for share in (0.65, 0.5))
        return Keyed(history, latest_by, deleted_when, close_missing=history and self.one_in(2))

    def next(self, world):
        """One operation, or a few that belong together."""
        if world.stuck and self.one_in(2):
            return [op("drop_batch", world.stuck[0])]
        dataflow = dataflow_of(self.chance.choice(self.names)) if world.library else "shop"
        main = world.branches[f"{dataflow}/main"]
        if dataflow not in self.started:
            self.started.add(dataflow)
            return [self._create(main, name) for name in self.first if dataflow_of(name) == dataflow]
        if not main.deployed and self.one_in(3 if self.first[0] in REPEATING else 6):
            return [op("deploy", main.address)]
        (verb,) = self.chance.choices([*WEIGHTS, *CORRECTING], self.weights)
        if not (branch := self._branch_for(verb, main)):
            return self.create_branch(main, None)
        self.last = branch.address
        names = [name for name in self.names if dataflow_of(name) == dataflow]
        if verb not in ("transform", "import_file") and not self.one_in(20):
            names = [name for name in names if name in branch.definitions] or names
        if verb == "undo_rebuild":
            names = [n for n in names if n in branch.definitions and branch.definitions[n].rebuilds] or names
        if verb == "discard":
            names = [name for name in names if name in branch.own] or names
        name = self.chance.choice(names)
        if hasattr(self, verb):
            return getattr(self, verb)(branch, name) or []
        return [
            op(
                verb,
                branch.address,
                *[name] * (verb in ("reset", "clone", "discard", "hold", "undo_rebuild")),
            )
        ]

    def _branch_for(self, verb, main):
        """Work tends to stay where it was, and now and then goes where it is refused."""
        others = [branch for branch in main.world.branches.values() if branch.production is main]
        if verb in ON_MAIN or self.one_in(20) or not (main.deployed or verb in NOT_IN_A_DRAFT):
            return main
        places = others if verb in ON_A_BRANCH else [main, *others[:1], *others[-1:], main]
        recent = [branch for branch in places if branch.address == self.last]
        return self.chance.choice(recent if recent and self.one_in(2) else places or [None])

    def one_in(self, count):
        return self.chance.random() * count < 1

    def _create(self, branch, name):
        if DATASETS[name][1][0] == IMPORTED:
            return op("import_file", branch.address, name, self.modes[name], self._new_file(name))
        code = Code(self._inputs(branch, name)[0], carries=name in REPEATING)
        return op("transform", branch.address, name, self.modes[name], code)

    def _inputs(self, branch, name):
        return [each for each in DATASETS[name][1] if each in [*self.first, *branch.definitions]] or [
            DATASETS[name][1][-1]
        ]

    def _new_file(self, name):
        file = self._changes() if name in REPEATING else len(self.files) + 1
        self.files[file] = name
        return file

    def _changes(self):
        """Few values and times, so that rows are often unchanged, late or tied. Now and then a key repeats."""
        chance, note = self.chance, (7,) * self.one_in(6)
        keys = chance.sample(KEYS[: 5 if self.one_in(4) else 3], chance.randint(1, 3))
        keys += keys[:1] * self.one_in(6 if self.modes[self.first[0]] is False else 14)
        now = len(self.files) // 3
        rows = {(k, chance.choice([10, 20]), now + chance.randint(1, 4), self.one_in(5), *note) for k in keys}
        return tuple(sorted(rows))

    def import_many(self, branch, _):
        """Enough for small files to be merged."""
        sources = [n for n in self.names if self.modes[n] and IMPORTED in DATASETS[n][1]]
        if not (sources and branch.address.startswith("shop")):
            return None
        name = self.chance.choice(sources)
        return [
            op("import_file", branch.address, name, self.modes[name], self._new_file(name)) for _ in range(11)
        ]

    def partition(self, branch, name):
        columns = [None, "k", "k", *["t", "t", "gone"] * (name in REPEATING)]
        edit = op("partition", branch.address, name, self.chance.choice(columns))
        return [edit, *self.merge(branch, name) * self.one_in(3)]

    def rebuild(self, branch, name):
        """Only even keys go, since `Promises` follows the odd ones. Often a batch arrives before the approval."""
        is_source = IMPORTED in DATASETS[name][1]
        by_query = not self.one_in(20 if is_source else 2 if self.modes[name] else 1.05)
        query = (self.chance.choice([1000, 3000]), self.chance.choice([None, 2, 4])) * by_query
        return [op("rebuild", branch.address, name, *query), *self._through_review(branch, name)]

    def rename(self, branch, name):
        """Not what another dataflow reads, since that would break."""
        if any(f"shop.{name}" in DATASETS[other][1] for other in self.names):
            return None
        edit = op("rename", branch.address, name, self.chance.choice(["one", "two", "three", None]))
        return [edit, *self._through_review(branch, name)]

    def _through_review(self, branch, name):
        if not (main := branch.production) or self.one_in(2):
            return []
        return [
            *self.import_file(main, name) * self.one_in(2),
            *self.merge(branch, name),
            *[*self.import_file(main, name), op("revert", main.address, 0)] * self.one_in(4),
        ]

    def import_file(self, branch, _):
        address = branch.address if branch.address.startswith("shop") else "shop/main"
        sources = [name for name in self.names if IMPORTED in DATASETS[name][1]]
        if not sources:
            return [op("set_variable", address, "day", self.chance.randrange(6))]
        name = self.chance.choice(sources)
        imports = [self._import(address, name) for _ in range(self.chance.choice([1, 1, 2]))]
        if name not in REPEATING or self.one_in(2):
            return imports
        # A keyed step shows little until it has taken several batches.
        readers = address == "shop/main" and "report" in self.started
        return [*imports, op("run", address), *[op("run", "report/main")] * readers]

    def _import(self, address, name):
        old = [number for number, into in self.files.items() if into == name]
        empty = () if name in REPEATING else 0
        file = empty if self.one_in(14) else self.chance.choice(old[-4:]) if old and self.one_in(3) else None
        file = self._new_file(name) if file is None else file
        options = {"again": self.one_in(8), "overwrite": self.one_in(8)}
        return op("import_file", address, name, self.modes[name], file, **options)

    def run(self, branch, name):
        plus = IMPORTED in DATASETS[name][1] or self.one_in(2)
        targets = () if self.one_in(2) else (name + "+" * plus,)
        every = not targets and self.one_in(4)
        force = self.one_in(4 if targets or every else 30)
        return [op("run", branch.address, *targets, all=every, force=force)]

    def transform(self, branch, name):
        mode, inputs = self.modes[name], DATASETS[name][1]
        if inputs == [IMPORTED]:
            return None
        known = branch.definitions.get(name)
        code = (known and known.code) or Code(
            self.chance.choice(self._inputs(branch, name)), carries=name in REPEATING
        )
        read = branch.definitions.get(code.input)
        fitting = read.code.writes if read and read.code else "v"
        if code.input in branch.world.library and "w" in (branch.read(code.input) or Table()).columns:
            fitting = "w"
        changes = [
            *[{"add": self.chance.choice([0, 1, 2, "offset"])}] * 4,
            *[{"note": not code.note}] * 2,
            *[{"writes": "w" if code.writes == "v" else "v"}] * 2,
            {"odd_only": not code.odd_only},
            {"reads": "nothing"},
            {"picky": bool(mode)},
        ]
        code = replace(code, **{"reads": fitting, "picky": False} | self.chance.choice(changes))
        python = self.python and code.input in branch.definitions and not code.picky and self.one_in(2)
        edit = op("transform", branch.address, name, mode, replace(code, python=bool(python)))
        return [edit, *self.merge(branch, name) * self.one_in(4)]

    def switch_input(self, branch, _):
        """Make a step read its other input. If that is missing, it starts as a copy of the old one."""
        steps = [n for n in self.names if input_of(branch.definitions, n) and n in ("log", "b", "pulls")]
        if not steps:
            return None
        code = branch.definitions[name := self.chance.choice(steps)].code
        (other,) = (each for each in DATASETS[name][1] if each != code.input)
        switch = [op("transform", branch.address, name, True, replace(code, input=other))]
        if name == "b" and (old := branch.definitions[code.input].code):
            copy = op("transform", branch.address, other, True, old)
            return [copy, *switch, *[op("delete", branch.address, code.input)] * self.one_in(2)]
        return switch

    def set_variable(self, branch, _):
        return [op("set_variable", branch.address, "offset", self.chance.choice([0, 100]))]

    def restore_dataset(self, branch, name):
        back = self.chance.choice([1, 1, 1, 2, 3, 5])
        return [op("restore_dataset", branch.address, name, back, overwrite=self.one_in(2))]

    def restore_version(self, branch, _):
        return [op("restore_version", branch.address, self.chance.choice([1, 1, 2, 3, 4]))]

    def delete(self, branch, name):
        """Often with what reads it first."""
        readers = [other for other in branch.definitions if input_of(branch.definitions, other) == name]
        main = branch.production
        if main and name in main.definitions and main.definitions[name].orphan and self.one_in(2):
            branch = main
        return [op("delete", branch.address, each) for each in [*readers * self.one_in(2), name]]

    def _either_kind(self):
        return next((name for name in ("x", "y", "z") if name in self.names), None)

    def add_on_two_branches(self, main, _):
        """Both import a source of one name. One merges, production adds to it, and the other merges."""
        if not (name := self._either_kind()) or not main.deployed:
            return None
        first, second = self.chance.sample(BRANCHES, 2)
        return [
            *(op("create_branch", "shop/main", each) for each in BRANCHES),
            self._import(f"shop/{first}", name),
            self._import(f"shop/{second}", name),
            op("merge", f"shop/{first}"),
            self._import("shop/main", name),
            op("merge", f"shop/{second}"),
        ]

    def take_over(self, main, _):
        """Delete a dataset, and give its name to a new source or step. In production, by two requests."""
        if not (name := self._either_kind()):
            return None
        (_, source), carries = DATASETS[name][1], name in REPEATING
        first, second = self.chance.choices(BRANCHES, k=2) if main.deployed else ("main", "main")
        made = op("transform", f"shop/{second}", name, self.modes[name], Code(source, carries=carries))
        return [
            op("create_branch", "shop/main", first),
            *(op("delete", f"shop/{first}", each) for each in (f"{name}_log", name)),
            op("merge", f"shop/{first}", delete_branch=True),
            op("create_branch", "shop/main", second),
            made if self.one_in(2) else self._import(f"shop/{second}", name),
            op("transform", f"shop/{second}", f"{name}_log", True, Code(name, carries=carries)),
            op("run", f"shop/{second}"),
            op("merge", f"shop/{second}") if main.deployed else op("restore_version", "shop/main", 4),
        ]

    def create_branch(self, main, _):
        worthwhile = main.deployed or self.one_in(20)
        return [op("create_branch", main.address, self.chance.choice(BRANCHES))] * worthwhile

    def merge(self, branch, _):
        return [op("merge", branch.address, delete_branch=self.one_in(3))]

    def revert(self, main, _):
        return [op("revert", main.address, self.chance.choice([0, 0, 1, 2]))]
