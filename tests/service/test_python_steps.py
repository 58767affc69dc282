"""State, modules, the environment, and steps that go wrong."""

import pytest

from branchflow_jupyter import BranchflowError, Invalid, Refused, RunFailed

from ..support import column, everything, merge, python, read, states

COUNTER = """ctx.state['seen'] = ctx.state.get('seen', 0) + 1
if fail: raise ValueError('no')
return pd.DataFrame({'n': [ctx.state['seen']]})"""


@pytest.fixture
def counting(project, draft):
    draft.set_variable("fail", False)
    python(draft, "counter", COUNTER, "ctx, *, fail", mode="append")
    project.dataflow("shop").deploy()
    return project.dataflow("shop")


def test_state_belongs_to_a_branch_and_goes_with_the_rows(counting):
    main, branch = counting.main, counting.create_branch("fix")
    main.run("counter")

    branch.run("counter")
    assert column(branch, "counter", "n") == [1]
    branch.clone("counter")
    branch.run("counter")
    assert column(branch, "counter", "n") == [1, 2, 3]
    branch.reset("counter")
    python(branch, "counter", f"print('changed')\n{COUNTER}", "ctx, *, fail")
    branch.run("counter")
    assert column(branch, "counter", "n") == [1]

    merge(branch)
    main.set_variable("fail", True)
    with pytest.raises(RunFailed):
        main.run("counter")
    main.set_variable("fail", False)
    main.run("counter")
    assert column(main, "counter", "n") == [1, 2, 3]
    main.restore_dataset("counter", 1)
    main.run("counter")
    assert column(main, "counter", "n") == [1, 2]


def test_none_is_no_new_rows_and_the_state_is_still_kept(draft):
    body = """ctx.state['n'] = pd.Series([ctx.state.get('n', 0) + 1]).max()
if ctx.state['n'] == 2: return pd.DataFrame(ctx.state, index=[0])"""
    python(draft, "sometimes", body, "ctx", mode="append")

    for _ in range(3):
        draft.run("sometimes")

    assert read(draft, "sometimes").to_pylist() == [{"n": 2}]


BAD_STEPS = {
    "raise KeyboardInterrupt": "KeyboardInterrupt",
    "raise SystemExit(3)": r"called exit\(3\)",
    "os._exit(0)": "exited with code 0",
    "import ctypes; ctypes.string_at(0)": "crashed: Segmentation fault",
    "os.kill(os.getpid(), 9)": "out of memory",
    "while True: print('x' * 10_000)": "printing more than",
    "return input()": "EOFError",
    "return [1]": "returned a list, which is not a frame",
    "return orders.id": "to_frame",
    "return pl.LazyFrame({'a': ['x']}).cast(pl.Int64)": "conversion from",
    "ctx.state['at'] = pd.Timestamp(0)": "cannot be saved as JSON: it holds a Timestamp",
    "ctx.state[1] = 1": "keys are not all text",
}


def test_a_step_that_goes_wrong_fails_alone_and_the_next_run_works(project, draft):
    lines = (f"if how == {n}:\n    {line}" for n, line in enumerate(BAD_STEPS))
    python(
        draft,
        "bad",
        "\n".join(
            [
                "ctx.state['tries'] = ctx.state.get('tries', 0) + 1",
                *lines,
                "return orders.assign(**ctx.state)[['id', 'tries']] if how < 0 else None",
            ]
        ),
        "orders, ctx, *, how",
        mode="append",
    )
    draft.set_variable("how", -1)
    project.dataflow("shop").deploy()
    draft.import_frame("orders", read(draft, "orders").slice(2))

    for n, message in enumerate(BAD_STEPS.values()):
        draft.set_variable("how", n)
        before = everything(draft)
        with pytest.raises(RunFailed, match=f"(?s)'bad' failed.*{message}") as caught:
            draft.run()
        assert [
            outcome
            for name, outcome in caught.value.run.outcomes.items()
            if name != "bad" and outcome == "failed"
        ] == []
        assert everything(draft) == before
        assert len(caught.value.run.log("bad")) < 1_100_000

    draft.set_variable("how", -1)
    draft.run()
    assert read(draft, "bad").to_pydict() == {"id": [1, 2, 3, 3], "tries": [1, 1, 1, 2]}


def test_an_impure_step_has_its_branch_and_variables_in_its_environment_and_a_pure_one_does_not(shop, branch):
    body = """names = ['BRANCHFLOW_BRANCH', 'BRANCHFLOW_BRANCH_ID']
return pd.DataFrame({'v': [*map(os.getenv, names), os.getenv('least'), '']})"""

    def seen(branch):
        python(branch, "impure", body, "orders")
        python(branch, "promised", body, "orders", pure=True)
        branch.run()
        assert read(branch, "promised")["v"].to_pylist() == [None, None, None, ""]
        return read(branch, "impure")["v"].to_pylist()

    name, first_id, least, _ = seen(branch)
    assert (name, least) == ("fix", "20")
    branch.set_variable("least", 0)
    assert states(branch)["impure"] == "stale"
    branch.delete()
    assert seen(shop.create_branch("fix"))[1] not in (first_id, None)


def test_connect_in_a_step_reads_the_steps_inputs_and_changes_nothing(draft, home):
    body = f"""import branchflow_jupyter as bf
branch = bf.connect({str(home)!r}).dataflow('shop').branch(ctx.branch)
for attempt in (lambda: branch.set_variable('least', 0), branch.run, lambda: branch.read('orders')):
    try: attempt()
    except bf.Refused: print('refused')
return branch.read('large')"""
    python(draft, "copy", body, "large, ctx")

    run = draft.run("copy")

    assert (run.log("copy"), column(draft, "copy", "id")) == ("refused\n" * 3, [2, 3])


def test_a_module_counts_as_part_of_the_code_that_imports_it(shop, branch):
    branch.module("rates", "RATE = 2")
    branch.module("money", "from rates import RATE\ndef convert(x):\n    return x * RATE")
    python(branch, "converted", "import money\nreturn money.convert(total)", "total", pure=True)
    merge(branch)
    branch.module("rates", '"""Documented."""\nRATE = 2  # as before')
    assert states(branch)["converted"] == "inherited, up to date"

    branch.module("rates", "RATE = 3")
    assert merge(branch).run.outcomes == {"converted": "computed"}
    assert column(shop.main, "converted", "amount") == [150]
    branch.module("rates", "RATE = None")
    with pytest.raises(RunFailed, match=r"module money, line 3:\n +return x \* RATE"):
        branch.run()
    with pytest.raises(Refused, match="imported by 'money'"):
        branch.delete_module("rates")


def test_a_module_is_checked_when_it_is_saved(draft):
    with pytest.raises(Invalid, match="already uses that name"):
        draft.module("json", "x = 1")
    with pytest.raises(BranchflowError, match="'y' is not defined"):
        draft.module("helpers", "x = y")


def test_a_result_made_without_a_secret_is_not_taken_for_one_made_with_it(shop, branch):
    shop.main.set_secret("salt", "twelve chars")
    python(branch, "salted", "return total.assign(n=len(salt))", "total, *, salt=''", pure=True)
    branch.run()
    assert (column(branch, "salted", "n"), states(branch)["salted"]) == ([0], "up to date")

    assert merge(branch).run.outcomes == {"salted": "computed"}
    assert column(shop.main, "salted", "n") == [12]


def test_an_impure_step_that_gives_the_same_rows_leaves_the_rest_inherited(project, draft):
    python(draft, "large", "return orders[orders.amount > 10]", "orders")
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("fix")

    assert branch.run("large").outcomes == {"large": "computed"}
    assert states(branch)["total"] == "inherited, up to date"


def test_ordinary_python_works_and_a_module_reads_the_steps_variables(draft):
    draft.module("settings", "import os\ndef least():\n    return int(os.environ['least'])")
    code = """from __future__ import annotations
import pickle, settings
from dataclasses import dataclass
import pandas as pd

@dataclass
class Row:
    n: int

def transform():
    return pd.DataFrame([pickle.loads(pickle.dumps(Row(settings.least())))])"""
    draft.transform("ordinary", code, language="python")
    draft.run("ordinary")
    draft.set_variable("least", 0)

    assert (column(draft, "ordinary", "n"), states(draft)["ordinary"]) == ([20], "stale")


def test_no_run_sees_what_an_earlier_one_left_or_draws_its_random_numbers(draft):
    body = """import numpy as np, random
left, pd.left = hasattr(pd, 'left'), True
return pl.select(left=left, a=np.random.random(), b=random.random(), c=pl.int_range(10**6).sample(3).sum())"""
    python(draft, "drawn", body, mode="append")

    for _ in range(3):
        draft.run("drawn")

    assert {name: len(set(values)) for name, values in read(draft, "drawn").to_pydict().items()} == {
        "left": 1,
        "a": 3,
        "b": 3,
        "c": 3,
    }
