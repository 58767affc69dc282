import pytest
from IPython.core.completer import provisionalcompleter

from branchflow_jupyter import BranchflowError, Invalid
from branchflow_jupyter.magics.loading import MAGICS
from branchflow_jupyter.magics.words import split
from branchflow_jupyter.model.cells import word


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"import a C:\data\new.csv", ["import", "a", r"C:\data\new.csv"]),
        ("""set a "it's $x {y}" '"q"' """, ["set", "a", "it's $x {y}", '"q"']),
        ("create a#b # why", ["create", "a#b"]),
        ('--title "# 1" --type x="decimal(9, 2)"', ["--title", "# 1", "--type", "x=decimal(9, 2)"]),
        ('a ""', ["a", ""]),
    ],
)
def test_lines_split_at_spaces_outside_quotes(line, words):
    assert split(line) == words


@pytest.mark.parametrize("text", ["a b", "it's", 'say "hi"', """both ' and " here""", "-x", "#1", ""])
def test_any_text_can_be_written_as_one_argument(text):
    assert split(word(text)) == [text]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%dataflow craete x", "Did you mean 'create'"),
        ("%dataflow create x --sandbx", "Did you mean --sandbox"),
        ("%dataflow create x --sand", "has no option --sand"),
        ("%dataflow create x y", "did not expect 'y'"),
        ("%dataflow create", "required: NAME"),
        ("%merge submit --title Ann's", "never closed"),
        ("%%transform x --class platinum\nselect 1", "invalid choice: 'platinum'"),
        ("%%transform x --type amount\nselect 1", "COL=TYPE"),
        ("%%transform x --type a=intt\nselect 1 as a", "'intt' is not a type"),
        ("%dataset import x", "one file, or one frame"),
        ("%dataset import x --frame nope", "no variable 'nope'"),
        ("%variable set d 2024-02-30", "not a date"),
        ("%variable set n 0.1234567890123456789", "no more digits"),
        ("%runs show x", "invalid int"),
    ],
)
def test_a_mistake_fails_the_cell_with_a_few_lines_and_a_hint(notebook, cell, message, capsys):
    notebook("%dataflow create shop")
    capsys.readouterr()

    with pytest.raises(BranchflowError, match=message):
        notebook(cell)

    shown = capsys.readouterr().out.strip().splitlines()
    assert len(shown) <= 3
    assert shown[-1].startswith("Hint: ")
    assert notebook("%dataset") == []


def test_every_magic_and_verb_has_help(notebook):
    for name, magic in MAGICS.items():
        for verb in {"", *magic.verbs}:
            text = notebook.text(f"{name} {verb} --help" + "\n." * name.startswith("%%"))
            assert f"{name} {verb}".strip() in text


@pytest.mark.parametrize(
    ("typed", "shown", "type_"),
    [
        ("15", "15", "number"),
        ("-1.5", "-1.5", "number"),
        ("007", "'007'", "text"),
        ('"15"', "'15'", "text"),
        ('"--x"', "'--x'", "text"),
        ("15 --type text", "'15'", "text"),
        ("TRUE", "true", "boolean"),
        ("2024-01-31", "2024-01-31", "date"),
        ("""'["a", "b c"]'""", '["a", "b c"]', "list"),
        ('["1", "a, b"]', '["1", "a, b"]', "list"),
        ("[1,2]", "[1, 2]", "list"),
        ("JFK,LGA --type list", '["JFK", "LGA"]', "list"),
        ("$HOME{x}", "'$HOME{x}'", "text"),
        ("why?", "'why?'", "text"),
    ],
)
def test_a_variable_takes_the_type_that_it_looks_like(notebook, typed, shown, type_):
    notebook("%dataflow create shop")

    info = notebook(f"%variable set v {typed}")

    assert (info.shown, info.type) == (shown, type_)


def test_an_annotated_assignment_is_not_a_magic(notebook):
    notebook("branch: str = 'a'")

    assert notebook("branch") == "a"
    with pytest.raises(Invalid):
        notebook("dataflow craete")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%branch sw", ["switch"]),
        ("%branch switch feature/cl", ["feature/clean"]),
        ("run = %run_transform large to", ["total"]),
        ("%dataset read orders --as p", ["pandas", "polars"]),
        ("%dataset show total@fe", ["total@feature/clean"]),
        ("%merge submit --del", ["--delete-branch"]),
        ("%%transform la", ["large"]),
        ("%dataset import orders pro", ["project/"]),
    ],
)
def test_verbs_options_and_names_complete(notebook, shop, line, expected):
    notebook("%dataflow use shop\n%branch create feature/clean")

    with provisionalcompleter():
        found = list(notebook.shell.Completer.completions(line, len(line)))

    assert [(line[: each.start] + each.text).split()[-1] for each in found] == expected


@pytest.mark.parametrize("typed", ["my", '"my f', "'my"])
def test_a_completed_path_has_the_quotes_that_it_needs(notebook, draft, tmp_path, typed):
    (tmp_path / "my file's.csv").write_text("id\n1\n")
    notebook("%dataflow use shop")
    line = f"%dataset import notes {typed}"

    with provisionalcompleter():
        (found,) = notebook.shell.Completer.completions(line, len(line))

    notebook(line[: found.start] + found.text)
    assert draft.read("notes").to_pydict() == {"id": [1]}


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("-1e3", "-1000.0"), ("-.5", "-0.5"), ("-3", "-3"), ("-5px", "'-5px'"), ('"-3"', "'-3'")],
)
def test_a_value_may_start_with_a_minus(notebook, draft, typed, shown):
    assert notebook(f"%dataflow use shop\n%variable set e {typed}").shown == shown


def test_deleting_an_append_step_says_which_rows_go_with_it(notebook, draft):
    draft.transform("log", "from orders", mode="append")
    draft.run()
    notebook("%dataflow use shop")
    with pytest.raises(BranchflowError, match="'log' and the 3 rows that it has appended"):
        notebook("%transform delete log")

    notebook("%dataflow deploy\n%branch create fix")
    with pytest.raises(BranchflowError, match="'log', so it needs confirming"):
        notebook("%transform delete log")
