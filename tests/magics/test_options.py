"""One declaration of an option serves the magic, the Python API, a loaded cell, the forms and the files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import branchflow_jupyter
from branchflow_jupyter import Invalid
from branchflow_jupyter.api.datasets import IMPORT_OPTIONS, GetImportOptions
from branchflow_jupyter.api.transforms import SaveTransformation
from branchflow_jupyter.magics.loading import MAGICS
from branchflow_jupyter.model.definitions import Language
from branchflow_jupyter.model.edits import TRANSFORM_OPTIONS, TransformationEdit

ROOT = Path(__file__).parents[2]
PYTHON = "def transform(rows):\n    return rows"


@pytest.mark.parametrize(
    ("magic", "verb", "declared", "otherwise"),
    [
        # The editor has "Save and run", warns before it replaces a text, and shares the controls of a rebuild.
        ("%%transform", "", TRANSFORM_OPTIONS, {"--run", "--overwrite", "--rebuild", "--erase", "--exempt"}),
        # A panel has no kernel, and so no frames.
        ("%dataset", "import", IMPORT_OPTIONS, {"--frame"}),
    ],
)
def test_a_magic_has_no_option_that_is_not_declared_for_its_form(magic, verb, declared, otherwise):
    taken = {name.replace("--no-", "--") for name in MAGICS[magic].verbs[verb].options}

    assert taken == {flag for option in declared for flag in option.flags} | otherwise | {"--help"}
    assert len({option.name for option in declared}) == len({option.label for option in declared})
    assert len({option.name for option in declared}) == len(declared)


def test_a_loaded_cell_saves_what_it_was_loaded_from(notebook, draft):
    notebook("%dataflow use shop")
    header = (
        "--python --pure --unsafe --main-only --allow-branch-inputs --mode append --feed orders "
        '--input rows=orders --type "a b=decimal(9,2)" --type id=bigint --key id "a b"'
    )
    notebook(f"%%transform first {header} --title First\n{PYTHON}")

    first = draft.transformation("first")
    notebook(first.cell.replace("first", "second"))

    assert first.cell == f"%%transform first {header}\n{PYTHON}"
    assert draft.transformation("second").options | {"title": "First"} == first.options


def test_an_edit_changes_only_the_options_and_the_entries_that_it_names(draft):
    types = {"id": "bigint", "amount": "double"}
    draft.transform("t", PYTHON, language="python", pure=True, inputs={"rows": "orders"}, types=types)
    before = draft.transformation("t").options

    edit = TransformationEdit(PYTHON, Language.PYTHON, types={"ID": ""}, unsafe=True)
    draft.link.call(SaveTransformation(draft.ref, "t", edit))

    assert draft.transformation("t").options == before | {"unsafe": True, "types": (("amount", "double"),)}


def test_a_source_tells_the_form_what_its_next_import_would_keep(draft, tmp_path):
    (tmp_path / "a.csv").write_text("id;n\n1;NA\n")
    draft.import_file("a", tmp_path / "a.csv", separator=";", nulls="NA", title="A", types={"n": "text"})

    kept = draft.link.call(GetImportOptions(draft.ref, "A"))

    assert kept == {"separator": ";", "nulls": ("NA",), "title": "A", "mode": "replace"}
    assert draft.link.call(GetImportOptions(draft.ref, "unknown")) == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"mainonly": True}, "Did you mean 'main_only'"), ({"mode": "apend"}, "Did you mean 'append'")],
)
def test_python_names_a_mistyped_option(draft, options, message):
    with pytest.raises(Invalid, match=message):
        draft.transform("t", "from orders", **options)


ADDED = """
import json
from IPython import InteractiveShell
from branchflow_jupyter import connect
from scripts import generate_types

shell = InteractiveShell.instance()
for cell in (
    "%load_ext branchflow_jupyter\\n%dataflow create shop",
    "%%transform t --colour 'sky blue'\\nselect 1 as n",
    "%%transform t\\nselect 2 as n",
    "%dataset set t --shelf top\\n%branch export out",
    "open('a.csv', 'w').write('n\\\\n1\\\\n')\\n%dataset import a a.csv --century 1900",
):
    shell.run_cell(cell).raise_error()
main = connect().dataflow("shop").main
from branchflow_jupyter.api.datasets import GetImportOptions
kept = main.link.call(GetImportOptions(main.ref, "a"))
(copy := connect().create_dataflow("copy").main).apply_folder("out")
assert copy.transformation("t").options == main.transformation("t").options
print(json.dumps([main.transformation("t").cell, kept["century"], generate_types.options()]))
"""


def test_an_added_option_needs_only_its_declaration_and_a_place_to_be_stored(tmp_path):
    package = shutil.copytree(Path(branchflow_jupyter.__file__).parent, tmp_path / "branchflow_jupyter")
    for file, before, line in (
        (
            "edits.py",
            "    metadata: MetadataEdit",
            "colour: Annotated[str | None, Option(OptionKind.TEXT, 'Colour', 'its colour')] = None",
        ),
        ("definitions.py", '    kind: Literal["transformation"]', "colour: str | None = None"),
        (
            "edits.py",
            "    remove: tuple",
            "shelf: Annotated[str | None, Option(OptionKind.TEXT, 'Shelf', 'its shelf')] = None",
        ),
        ("definitions.py", "    rebuilds: tuple", "shelf: str | None = None"),
        (
            "files.py",
            "    def over(",
            "century: Annotated[str | None, _reading(OptionKind.TEXT, 'Century', 'of a short year')] = None",
        ),
    ):
        path = package / "model" / file
        path.write_text(path.read_text().replace(before, f"    {line}\n{before}"))
    env = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}", "BRANCHFLOW_HOME": "home", "IPYTHONDIR": "ipython"}

    printed = subprocess.check_output([sys.executable, "-c", ADDED], cwd=tmp_path, env=os.environ | env)

    cell, century, for_forms = json.loads(printed.splitlines()[-1])
    editor, importer = for_forms.split("IMPORT_OPTIONS")
    assert (cell, century) == ('%%transform t --colour "sky blue" --shelf top\nselect 2 as n', "1900")
    file = (tmp_path / "out/transformations/t.sql").read_text()
    assert file == "-- ---\n-- colour: sky blue\n-- shelf: top\n-- ---\nselect 2 as n\n"
    assert '"label": "Colour"' in editor
    assert '"label": "Century"' in importer
