import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from branchflow_jupyter.model.textmerge import merge_text, overlap
from branchflow_jupyter.model.undoing import lost_edits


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


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "my_lines", "their_lines", "combined"),
    [
        ("a b c", "a b M", "T b U", (3,), (3,), "T b M"),
        ("a b c", "a b M", "a T U", (3,), (3,), "a T M"),
        ("a b c d", "x a b c M", "a b T U V", (5,), (3, 4, 5), "x a b c M"),
        ("a b c d", "a b c M", "b c U", (4,), (3,), "b c M"),
        ("a b c", "a c", "a T c d", (), (2,), "a c d"),
        ("a b", "S M", "S U", (2,), (2,), "S M"),
    ],
)
def test_an_overlap_tells_conflicts_from_other_edits(base, mine, theirs, my_lines, their_lines, combined):
    found = overlap(*(text.replace(" ", "\n") for text in (base, mine, theirs)))

    assert (found.my_lines, found.their_lines) == (my_lines, their_lines)
    assert found.combined.replace("\n", " ") == combined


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


@settings(max_examples=300)
@given(st.data())
def test_keeping_my_text_is_always_found_to_lose_their_other_edits(data):
    base = data.draw(st.lists(LINES, min_size=3, max_size=12))
    was, mine, theirs = map("\n".join, (base, data.draw(edited(base)), data.draw(edited(base))))
    combined = overlap(was, mine, theirs).combined

    assert bool(lost_edits(mine, combined, mine)) == (combined != mine)
    assert lost_edits(mine, combined, combined) == ()
