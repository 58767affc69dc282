from hypothesis import given
from hypothesis import strategies as st

from branchflow_jupyter.model.lowcode.steps import LowCodeStep
from branchflow_jupyter.model.lowcode.text import read_steps, write_steps
from branchflow_jupyter.model.types import literal

texts = st.text("ab 1:#,-'\"[{$\n?é*&!|>%", min_size=1, max_size=6) | st.sampled_from(
    ["on", "no", "null", "007"]
)


@given(texts, texts)
def test_whatever_the_form_writes_reads_back_the_same(name, value):
    steps = (
        LowCodeStep("from", dataset=name),
        LowCodeStep("filter", expression=value),
        LowCodeStep("select", columns=(name, value)),
        LowCodeStep("join", dataset=value, pairs=((name, value),), how="left"),
        LowCodeStep("aggregate", columns=(value,), pairs=((name, value),)),
        LowCodeStep("deduplicate", columns=(name,), order=value),
        LowCodeStep("fill_nulls", pairs=((name, literal(value)),)),
    )

    assert read_steps(write_steps(steps)) == steps
