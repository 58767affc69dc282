import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from branchflow_jupyter.model.textmerge import merge_text


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ("a b c", "A b c", "a b C", "A b C"),
        ("a b", "A b", "a B", "A B"),
        ("a b c", "a c", "a b c d", "a c d"),
        ("a b c", "a B c d", "a B c", "a B c d"),
        ("a b c", "a B c", "a X c", None),
        ("a b c", "a c", "a B c", None),
        ("a b", "a x b", "a y b", None),
        ("a a b", "a b", "a a a b", None),
    ],
)
def test_edits_to_different_lines_combine(base, mine, theirs, merged):
    found = merge_text(*(text.replace(" ", "\n") for text in (base, mine, theirs)))

    assert (found and found.replace("\n", " ")) == merged


LINES = st.sampled_from(
    ["", ")", "and a", "and b", "select", "from t", "x,", "y,", "z,", "where", "-- c", "group by"]
)


@st.composite
def edited(draw, base):
    lines = list(base)
    for _ in range(draw(st.integers(1, 2))):
        start = draw(st.integers(0, len(lines)))
        lines[start : start + draw(st.integers(0, 2))] = draw(st.lists(LINES, max_size=2))
    return lines


@settings(max_examples=500)
@given(st.data())
def test_whenever_git_and_we_both_merge_cleanly_the_texts_agree(tmp_path_factory, data):
    base = data.draw(st.lists(LINES, min_size=3, max_size=12))
    texts = [
        "".join(f"{line}\n" for line in lines)
        for lines in (data.draw(edited(base)), base, data.draw(edited(base)))
    ]
    ours = merge_text(texts[1], texts[0], texts[2])
    assert ours == merge_text(texts[1], texts[2], texts[0])
    if ours is not None:
        paths = [tmp_path_factory.getbasetemp() / name for name in ("mine", "base", "theirs")]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        git = subprocess.run(["git", "merge-file", "-p", *paths], capture_output=True, text=True)
        assert git.returncode > 0 or git.stdout == ours
