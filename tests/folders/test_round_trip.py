"""Export then apply is no change, and apply into an empty draft exports the same bytes."""

import datetime
import itertools

import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from branchflow_jupyter.model.folders.entries import Entry, as_filed
from branchflow_jupyter.model.folders.reading import read_folder
from branchflow_jupyter.model.folders.writing import files_of
from branchflow_jupyter.model.variables import value_of

from ..every_type import ALL_TYPES
from .support import Folder

PIECES = [
    *"ab :#-'\"\\\n\r\t[]{},|>&*!%@?é\x85\u2028\ufeff",
    "no",
    "null",
    "007",
    "1e3",
    "---",
    "-- ---",
    "2024-01-31",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join) | st.text(
    min_size=1, max_size=8
)
WORDS = TEXTS.map(str.strip).filter(bool)
NAMES = st.sampled_from(["a", "B", "b", "con", "NUL", "on", "é", "e\u0301", "ß", "ss", "表" * 100, "_1"])
VALUES = st.one_of(
    TEXTS,
    st.just(""),
    st.booleans(),
    st.integers(-(10**25), 10**25),
    st.floats(allow_nan=False, allow_infinity=False),
    st.dates(datetime.date(1000, 1, 1)),
    *(st.lists(each, max_size=3) for each in (TEXTS, st.booleans(), st.integers(), st.floats(-1e200, 1e200))),
)
METADATA = st.fixed_dictionaries(
    {},
    optional={
        "title": TEXTS,
        "description": TEXTS,
        "owner": st.sampled_from(["bob", "Ann Lee", "a@b.example"]),
        "classification": st.sampled_from(["bronze", "gold"]),
        "labels": st.lists(WORDS, min_size=1, max_size=3).map(tuple),
    },
)


def as_windows_saves(files):
    return {path: "\ufeff" * bool(text) + text.replace("\n", "\r\n") for path, text in files.items()}


@st.composite
def entries(draw):
    found = []
    for name in draw(st.lists(NAMES, max_size=3, unique_by=str.lower)):
        options, described = draw(METADATA), draw(st.dictionaries(TEXTS, WORDS, max_size=2))
        if language := draw(st.sampled_from([None, "sql", "python", "steps"])):
            options |= {"language": language}
            found.append(Entry("transformation", name, as_filed(draw(TEXTS)), options, {}, described))
        else:
            columns = draw(
                st.dictionaries(TEXTS, st.sampled_from(["bigint", 'struct("a: b" date)']), max_size=2)
            )
            found.append(Entry("source", name, "", options, columns, described))
    modules = draw(st.lists(NAMES, max_size=4, unique=True))
    return found + [Entry("module", name, as_filed(draw(TEXTS))) for name in modules]


@settings(max_examples=120)
@given(entries(), st.dictionaries(NAMES, VALUES.map(value_of), max_size=3))
def test_any_text_and_any_name_comes_back_from_its_file(written, variables):
    files = files_of(written, variables)

    assert len({path.casefold() for path in files}) == len(written) + bool(variables)
    assert not any(len(path.encode()) > 240 or path.lower().count("/con.") for path in files)
    for each in (files, as_windows_saves(files)):
        read = read_folder(each)
        assert read.faults.found == []
        assert {key: filed.entry for key, filed in read.filed.items()} == {each.key: each for each in written}
        assert read.variables == variables


def fill(draw, main):
    """Random definitions of every kind, saved as a notebook would."""
    names = draw(
        st.lists(NAMES, min_size=2, max_size=5, unique_by=str.casefold).filter(lambda x: "e\u0301" not in x)
    )
    rows = draw(
        st.sampled_from(
            [pa.table({"id": [1], "a: b": ["x"]}), ALL_TYPES.append_column("id", ALL_TYPES["row"])]
        )
    )
    keyed = [
        {},
        {"mode": "append"},
        {"mode": "history", "key": "id"},
        {"sensitivity": "restricted", "key": "id"},
    ]
    main.import_frame(names[0], rows, **draw(METADATA), **(source := draw(st.sampled_from(keyed))))
    main.describe(names[0], "id", draw(TEXTS))
    main.module("rates", f"RATE = {draw(TEXTS)!r}")
    main.macro("twice", "-- ---\ncreate macro twice(x) as x * 2")
    for name, value in draw(st.dictionaries(NAMES, VALUES, max_size=3)).items():
        main.set_variable(name, value)
    for parent, name in itertools.pairwise(names):
        python = "# ---\r\nimport rates\r\n\r\ndef transform(rows):\r\n    return rows  \r\n"
        code, options = draw(
            st.sampled_from(
                [
                    (f'\n\n  select twice(id) as id -- it\r\nfrom "{parent}"', {"types": {"id": "int"}}),
                    (f'-- ---\nfrom "{parent}"', {"unsafe": True, "partition_by": "id"}),
                    (f'from "{parent}"', {"mode": "upsert", "key": "id", "feed": "none"}),
                    (f"# ---\n- from: {parent}\n- filter: id > 0", {"language": "steps", "main_only": True}),
                    (python, {"language": "python", "pure": not source, "inputs": {"rows": parent}}),
                ]
            )
        )
        main.transform(name, code, **options, **draw(METADATA))
        kinds = [
            {"unique": "id"},
            {"column": "id", "accepted": ["1", "a, 'b'"]},
            {"column": "id", "references": parent},
        ]
        if check := draw(st.sampled_from([{}, {"sql": f'from "{name}" where id < 0'}, *kinds])):
            main.check(name.swapcase(), on=name, warn=draw(st.booleans()), **{"sql": ""} | check)
    main.test("rows", f"given:\r\n  {names[-2]}: []\r\nexpect: []  # ---", on=names[-1])
    main.transform("sink", f"def transform({names[0]}):\n    pass", language="python", writer=True)


def test_a_branch_and_its_folder_stay_equal(project, tmp_path):
    numbers = itertools.count()

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(st.data())
    def check(data):
        number = next(numbers)
        main, copy = (project.create_dataflow(f"{side}{number}").main for side in ("from", "to"))
        exported, again, windows = (Folder(tmp_path / f"{name}{number}") for name in "abc")
        fill(data.draw, main)
        version = main.info().version

        main.export_folder(exported)
        texts = {path: text.decode() for path, text in exported.files().items()}
        windows.update(as_windows_saves(texts))
        copy.apply_files(dict(data.draw(st.permutations(sorted(as_windows_saves(texts).items())))))
        copy.export_folder(again)

        for branch, folder in itertools.product((main, copy), (exported, windows)):
            assert not branch.apply_folder(folder).changes_anything
        assert (main.info().version, copy.info().version) == (version, 1)
        assert again.files() == exported.files()
        assert [(x.cell, x.options) for x in copy.transformations()] == [
            (x.cell, x.options) for x in main.transformations()
        ]
        assert (copy.checks(), copy.tests(), copy.variables()) == (
            main.checks(),
            main.tests(),
            main.variables(),
        )
        assert main.export_folder(windows).written == ()

    check()
