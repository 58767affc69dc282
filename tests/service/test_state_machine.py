"""Random sequences of work on a real project, held against a simple model of it.

The dataflow is `source` → `scaled` → `shifted`, with the append dataset `log` reading `scaled`.
Each import is one row with a number of its own, so a batch can be followed wherever it goes.
"""

import contextlib
import itertools
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from branchflow_jupyter import Refused, RunFailed, connect

BROKEN = 0
CODE = {
    "scaled": "select batch, batch * {} + $offset as v from source",
    "shifted": "select batch, v + {} as v from scaled",
    "log": "select batch, {}::bigint as v from scaled",
}
steps, branches = st.sampled_from(list(CODE)), st.sampled_from(["a", "b"])
anywhere, targets = (
    st.sampled_from(["main", "a", "b"]),
    st.sampled_from([(), ("shifted",), ("log",), ("scaled",), ("source+",)]),
)


def sql(step, number):
    return CODE[step].format(number or "if(batch > 0, error('broken'), 0)")


@dataclass
class Model:
    code: dict
    offset: int
    source: list | None
    """None while the branch has imported nothing of its own."""
    base: dict = field(default_factory=dict)


class Work(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.flow = connect(Path(self.folder.name), "ann").create_dataflow("flow")
        self.numbers, self.batches, self.known_rows = itertools.count(2), [1], {}
        self.models = {"main": Model(dict.fromkeys(CODE, 1), 0, [1])}
        self.flow.main.import_frame("source", pa.table({"batch": [1]}))
        self.flow.main.set_variable("offset", 0)
        for step in CODE:
            self.flow.main.transform(step, sql(step, 1), mode="append" if step == "log" else "replace")
        self.flow.deploy()

    def teardown(self):
        self.folder.cleanup()

    def rows(self, name, dataset):
        rows = self.flow.branch(name).rows(dataset)
        if (token := rows.row_set.token) not in self.known_rows:
            self.known_rows[token] = sorted(tuple(row.values()) for row in rows.to_arrow().to_pylist())
        return self.known_rows[token]

    def production(self):
        main = self.flow.main
        return [
            (each, self.rows("main", each.name), main.history(each.name)) for each in main.datasets()
        ], main.variables()

    @contextlib.contextmanager
    def on(self, name):
        """Work on a branch, which is created if need be. Unless it is main, production must not notice."""
        before = self.production()
        if name not in self.models:
            main = self.models["main"]
            self.flow.create_branch(name, again=True)
            self.models[name] = Model(dict(main.code), main.offset, None, dict(main.code))
        yield self.flow.branch(name), self.models[name]
        assert name == "main" or self.production() == before

    @rule(name=anywhere)
    def import_a_batch(self, name):
        number = next(self.numbers)
        pending = name == "main" and self.batches[-1] not in self.logged()
        with self.on(name) as (branch, model):
            try:
                branch.import_frame("source", pa.table({"batch": [number]}))
            except Refused:
                assert pending
                return
            model.source = [number]
            self.batches += [number] * (name == "main")

    @rule(name=branches, step=steps, number=st.sampled_from([1, 2, 3, BROKEN]))
    def edit(self, name, step, number):
        with self.on(name) as (branch, model):
            branch.transform(step, sql(step, number), overwrite=True)
            model.code[step] = number

    @rule(name=anywhere, offset=st.sampled_from([0, 10, "broken"]))
    def set_the_variable(self, name, offset):
        with self.on(name) as (branch, model):
            branch.set_variable("offset", offset)
            model.offset = offset

    @rule(name=anywhere, names=targets, force=st.booleans())
    def run(self, name, names, force):
        before = self.production()
        with self.on(name) as (branch, model):
            try:
                branch.run(*names, force=force and bool(names))
            except RunFailed:
                assert BROKEN in model.code.values() or model.offset == "broken"
                assert self.production() == before
            else:
                fresh = {each.name for each in branch.datasets() if each.freshness == "up to date"}
                assert fresh >= (set(CODE) if names in ((), ("source+",)) else set(names))

    @rule(
        name=branches,
        dataset=st.sampled_from(["source", *CODE]),
        verb=st.sampled_from(["reset", "clone", "discard"]),
    )
    def tend(self, name, dataset, verb):
        with self.on(name) as (branch, model):
            getattr(branch, verb)(dataset)
            if dataset == "source":
                model.source = {"reset": [], "clone": list(self.models["main"].source), "discard": None}[verb]

    @precondition(lambda self: len(self.models) > 1)
    @rule(data=st.data(), delete=st.booleans())
    def merge(self, data, delete):
        name = data.draw(st.sampled_from(sorted(self.models.keys() - {"main"})))
        mine, main, before = self.models[name], self.models["main"], self.production()
        edited = {step: number for step, number in mine.code.items() if number != mine.base[step]}
        request = self.flow.branch(name).submit("Merge", delete_branch=delete)
        clashing = {
            step for step, number in edited.items() if main.code[step] not in (number, mine.base[step])
        }
        assert {
            conflict.name for conflict in (*request.conflicts, *request.info.resolved)
        } == clashing or request.status == "approved"
        if request.status == "approved":
            assert {**main.code, **edited} == main.code
            return
        for conflict in request.conflicts:
            request.resolve(conflict.name, "mine")
        try:
            request.approve()
        except RunFailed:
            assert BROKEN in {**main.code, **edited}.values() or main.offset == "broken"
            assert self.production() == before
            return
        main.code |= edited
        mine.base = dict(mine.code)
        if delete:
            del self.models[name]

    def logged(self):
        return [batch for batch, _ in self.rows("main", "log")]

    @invariant()
    def what_is_up_to_date_equals_a_recomputation(self):
        for name, model in self.models.items():
            source = self.models["main"].source if model.source is None else model.source
            for dataset in self.flow.branch(name).datasets():
                if dataset.freshness == "up to date" and dataset.name != "log":
                    expected = [(batch,) for batch in source]
                    if dataset.name != "source":
                        shift = model.code["shifted"] * (dataset.name == "shifted")
                        expected = [
                            (batch, batch * model.code["scaled"] + model.offset + shift) for batch in source
                        ]
                    assert self.rows(name, dataset.name) == expected, (name, dataset.name)

    @invariant()
    def every_batch_is_in_production_exactly_once(self):
        up_to_date = self.flow.main.transformation("log").freshness == "up to date"
        assert self.logged() == self.batches or (not up_to_date and self.logged() == self.batches[:-1])


TestWork = Work.TestCase
TestWork.settings = settings(max_examples=12, stateful_step_count=30, suppress_health_check=list(HealthCheck))
