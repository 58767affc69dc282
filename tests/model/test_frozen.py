import pytest

from branchflow_jupyter.model import frozen
from branchflow_jupyter.model.definitions import Dataset, Mode, Sensitivity

from .definitions import assert_refusal


def at(level):
    return Dataset("x", True, sensitivity=level and Sensitivity(level))


@pytest.mark.parametrize(
    ("written_as", "refusal"), [(None, None), (Mode.APPEND, None), (Mode.REPLACE, "is in replace mode")]
)
def test_the_mode_is_fixed_at_the_first_write(written_as, refusal):
    assert_refusal(lambda: frozen.check_mode(Dataset("x", True, Mode.APPEND), written_as), refusal)


@pytest.mark.parametrize(
    ("wanted", "earlier", "deployed", "has_inputs", "by_hand", "refusal"),
    [
        ("restricted", at(None), None, False, True, None),
        ("restricted", at(None), None, True, True, "cannot be set by hand"),
        ("restricted", at(None), None, True, False, None),
        (None, at("restricted"), None, True, True, None),
        (
            "public",
            at("restricted"),
            (at("restricted"), "restricted"),
            False,
            True,
            "is restricted in production",
        ),
        (
            None,
            at("restricted"),
            (at("restricted"), "restricted"),
            False,
            False,
            "is restricted in production",
        ),
        ("public", None, (at(None), "internal"), False, True, "is internal in production"),
        ("internal", at(None), (at(None), "internal"), False, True, None),
        ("restricted", at("public"), (at("restricted"), "restricted"), False, False, None),
    ],
)
def test_a_chosen_sensitivity_is_fixed_once_deployed(wanted, earlier, deployed, has_inputs, by_hand, refusal):
    theirs = deployed and frozen.Deployed(deployed[0], Sensitivity(deployed[1]))
    assert_refusal(
        lambda: frozen.check_sensitivity(at(wanted), earlier, theirs, has_inputs=has_inputs, by_hand=by_hand),
        refusal,
    )
