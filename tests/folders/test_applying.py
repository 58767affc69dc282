import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed, Unavailable
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import ORDERS, as_user, batch, everything, ids, merge, states, total
from .support import LARGE, TOTAL, changed


def test_a_folder_of_edits_is_one_version_and_only_they_become_stale(draft, folder):
    draft.run()
    draft.export_folder(folder)
    folder[TOTAL] = "select sum(amount) + 1 as amount from middle"
    folder["transformations/marts/Middle.SQL"] = "from large".encode("utf-16")
    folder[LARGE] = f"-- ---\n-- title: Large\n-- ---\n-- A comment\n{folder[LARGE]}"
    before = everything(draft)

    planned = draft.apply_folder(folder, dry_run=True)
    assert everything(draft) == before
    applied = draft.apply_folder(folder)

    assert changed(planned) == changed(applied) == {"added Middle", "changed large", "changed total"}
    assert applied.version == planned.version + 1 == draft.info().version
    assert states(draft) == {
        "orders": "up to date",
        "large": "up to date",
        "Middle": "not run",
        "total": "stale",
    }
    draft.run()
    assert total(draft) == 51


def test_an_option_that_a_file_no_longer_has_is_removed(draft, folder):
    draft.transform("large", "from orders", unsafe=True, key="id", types={"id": "int"}, title="Large")
    draft.export_folder(folder)
    folder[LARGE] = "from orders"

    draft.apply_folder(folder)

    assert draft.transformation("large").options == {"language": "sql", "mode": "replace"}


FAULTY = [
    ("sources/a.yaml", "title: A\nmode: apend", 2, "Did you mean 'append'"),
    ("sources/b.yaml", "columns:\n  id: bigint\n  n: intger", 3, "not a type"),
    ("sources/c.yaml", "columns:\n  id:", 2, "has no type"),
    ("sources/d.yaml", "title: a\ntitle: b", 2, "twice"),
    ("sources/e.yaml", "key: [id]\ntitle: a: b", 2, "not valid YAML"),
    ("sources/f.yaml", "key: " + "[" * 100_000, 1, "nest"),
    ("sources/g.yaml", "title: &a x\nowner: *a", 2, "alias"),
    ("sources/h.yaml", "title: é".encode("latin-1"), 1, "not UTF-8"),
    ("sources/i.yaml", "\nlabel: x", 2, "Did you mean 'labels'"),
    ("sources/j.yaml", "columns: {id: int, ID: int}", 1, "two columns of one name"),
    ("sources/my file.yaml", "", 1, "cannot be the name"),
    ("sources/orders.yaml", "columns:\n  id: bigint\n  amount: date", 3, "its rows have fixed"),
    ("sources/logged.yaml", "title: x\nmode: replace", 2, "fixed when it was first written"),
    (
        "transformations/k.sql",
        "-- ---\n-- title: K\n-- ---\n\nselect 1\nfrom ordrs",
        6,
        "Did you mean 'orders'",
    ),
    ("transformations/l.sql", "\n-- ---\n-- title: L\nselect 1", 2, "never closed"),
    ("transformations/m.sql", "-- ---\n-- title: M\n-- mode: upsert\n-- ---\nfrom orders", 3, "needs a key"),
    (
        "transformations/n.sql",
        "-- ---\n-- sensitivity: public\n-- ---\nfrom orders",
        2,
        "cannot be set by hand",
    ),
    ("transformations/o.sql", "from p", 1, "'o' reads 'p' reads 'o'"),
    ("transformations/q.sql", "from q", 1, "cycle"),
    (
        "transformations/r.py",
        "# ---\r\n# pure: true\r\n# ---\r\ndef transform(a):\r\n    return zz",
        5,
        "'zz'",
    ),
    ("transformations/s.py", "import rates\ndef transform(orders):\n    return rates", 1, "module 'rates'"),
    ("transformations/t.sql", "select 1\n<<<<<<< HEAD\n+ 1\n=======\n+ 2\n>>>>>>> x\n", 2, "conflict"),
    ("transformations/u.sql", "-- ---\n-- mode: append\n-- feed: total\n-- ---\nfrom orders", 3, "the feed"),
    ("transformations/v.sql", "select twice(1) as n", 1, "macro 'twice'"),
    ("transformations/w.sql", "select\n  1 +\n  from orders", 3, "syntax error"),
    ("transformations/x/LARGE.sql", "select 1", 1, "only by case"),
    ("transformations/x/total.py", "def transform(): ...", 1, "also defined by transformations/total.sql"),
    ("transformations/y.sql", "-- Ours\n-- ---\n-- mode: append\n-- ---\nfrom orders", 2, "like a header"),
    ("transformations/y2.sql", "-----\n-- key: id\n-----\nfrom orders", 1, "like a header"),
    ("transformations/y3.py", "# pure: true\n#---\ndef transform(): ...", 1, "like a header"),
    ("transformations/y4.sql", "-- ---\r-- mode: apend\r-- ---\rfrom orders", 2, "'append'"),
    ("sources/z.yaml", "title: Z\nkey: id, day", 2, "`[id, day]`"),
    ("modules/os.py", "A = 1", 1, "Python already uses"),
    ("checks/c.yaml", "unique: id\non: nowhere", 2, "no dataset 'nowhere'"),
    ("tests/t.yaml", "# ---\n# on: larg\n# ---\nexpect: []", 2, "Did you mean 'large'"),
    ("tests/u.yaml", "# ---\n# on: large\n# ---\ngiven: {orders: []}\nexpct: []", 5, "expect"),
    ("variables.yaml", "least: 20\nctx: 1", 2, "'ctx'"),
]


def test_every_error_comes_at_once_with_its_file_and_line_and_nothing_changes(draft, folder):
    draft.import_frame("logged", ORDERS, mode="append")
    draft.module("rates", "RATE = 2")
    draft.macro("twice", "create macro twice(x) as x * 2")
    draft.export_folder(folder)
    del folder["modules/rates.py"], folder["macros/twice.sql"]
    folder.update({path: text for path, text, *_ in FAULTY})
    folder.update({"transformations/p.sql": "from o", "transformations/fine.sql": "from a, k, r, o"})
    before = everything(draft)

    with pytest.raises(Invalid, match=f"{len(FAULTY)} errors") as refusal:
        draft.apply_folder(folder)

    found = {each.path: each for each in refusal.value.report.faults}
    assert {path: each.line for path, each in found.items()} == {path: line for path, _, line, _ in FAULTY}
    assert [str(found[path]) for path, *_, words in FAULTY if words not in str(found[path])] == []
    assert "transformations/k.sql:6: There is no dataset 'ordrs'" in str(refusal.value)
    assert everything(draft) == before


def test_a_wrong_folder_deletes_nothing(draft, folder):
    with pytest.raises(NotFound, match="no folder"):
        draft.apply_folder(folder)
    folder["README.md"] = "Hello"
    with pytest.raises(NotFound, match="no definitions"):
        draft.apply_folder(folder)


def test_a_step_that_cannot_run_is_saved_with_a_warning_at_its_line(empty):
    cases = {
        "checks/e.yaml": ("on: a\nnot_null: [n]", 2, '"n" not found'),
        "transformations/b.sql": ("\nselect id, -- n\n  n\nfrom a", 3, '"n" not found'),
        "transformations/c.sql": ("-- ---\n-- key: [n]\n-- ---\nfrom a", 2, "no column 'n'"),
        "transformations/d.sql": ("from own at (version => 1)", 1, "time travel"),
    }
    files = {path: text for path, (text, *_) in cases.items()}

    failing = empty.apply_files(
        files | {f"sources/{x}.yaml": "columns: {id: int}" for x in ("a", "own")}
    ).failing

    assert [(each.path, each.line, cases[each.path][2] in each.message) for each in failing] == [
        (path, line, True) for path, (_, line, _) in cases.items()
    ]


def test_null_is_no_value_and_a_comment_is_no_header(draft, folder):
    draft.transform("total", "-----\n-- title: A banner\n-----\nfrom large", title="null")
    draft.set_variable("word", "null")
    draft.export_folder(folder)
    folder["sources/orders.yaml"] += "title: null\ndescription: ~\n"
    assert not draft.apply_folder(folder).changes_anything

    folder["variables.yaml"] = "least:"
    with pytest.raises(Invalid, match=r"variables.yaml:1: This variable has no value"):
        draft.apply_folder(folder)


def test_a_file_that_is_nearly_a_definition_is_pointed_out(draft, folder):
    draft.export_folder(folder)
    astray = ["check/a.sql", "macros/b.sql.txt", "variables.yml"]
    folder.update(dict.fromkeys([*astray, "docs/a.sql", "mkdocs.yml", "macros/notes.txt"], "x"))

    assert re.findall("'(.*?)'", *draft.apply_folder(folder).notes) == astray
    assert draft.export_folder(folder).removed == ()

    del folder[TOTAL]
    (folder.root / TOTAL).symlink_to("moved.sql")
    with pytest.raises(Unavailable, match=r"total\.sql"):
        draft.apply_folder(folder)


def test_it_asks_before_rows_are_lost_that_no_run_can_compute(draft, folder):
    draft.transform("log", "select id from orders", mode="append")
    draft.import_frame("spare", batch(1))
    draft.run()
    draft.export_folder(folder)
    folder["transformations/journal.sql"] = folder["transformations/log.sql"]
    folder["transformations/spare.sql"] = "select 2 as id"
    del folder["transformations/log.sql"], folder["sources/spare.yaml"], folder[TOTAL]

    with pytest.raises(Refused, match=r"again:\n  log: 3 rows\n  spare: 1 row\nNothing"):
        draft.apply_folder(folder)
    assert len(draft.apply_folder(folder, dry_run=True).rows_lost) == 2
    assert ids(draft) == [1, 2, 3]

    draft.rename("log", "journal")
    applied = draft.apply_folder(folder, lose_rows=True)
    assert ([each.dataset for each in applied.rows_lost], ids(draft, "journal")) == (["spare"], [1, 2, 3])
    assert "deleted total" in changed(applied)


def test_it_asks_before_a_step_takes_the_place_of_productions_imported_rows(branch, folder):
    branch.export_folder(folder)
    del folder["sources/orders.yaml"]
    folder["transformations/orders.sql"] = "select 1::bigint as id, 1::bigint as amount"

    with pytest.raises(Refused, match="orders: 3 rows of production's, once merged"):
        branch.apply_folder(folder)

    assert branch.apply_folder(folder, lose_rows=True).done
    assert not branch.apply_folder(folder).changes_anything


def test_renames_and_rebuilds_are_in_no_file_and_survive_an_apply(branch, shop, folder):
    branch.rename("orders", "sales")
    branch.rebuild("sales", "select id, amount::double as amount from sales where id > 1")
    branch.export_folder(folder)
    assert folder["sources/sales.yaml"] == "columns:\n  id: bigint\n  amount: double\n"
    folder["sources/sales.yaml"] += "title: Sales\n"
    folder["transformations/orders.sql"] = "select 7 as id"

    branch.apply_folder(folder)
    for name in ("large", "total"):
        branch.rebuild(name)
    merge(branch)

    assert (ids(shop.main, "sales"), ids(shop.main, "orders")) == ([2, 3], [7])


def test_production_changes_only_by_a_request(shop, branch, folder):
    shop.main.export_folder(folder)
    folder[TOTAL] = "select sum(amount) + 1 as amount from large"

    with pytest.raises(Refused, match="only by an approved request"):
        shop.main.apply_folder(folder, overwrite=True, lose_rows=True)
    with pytest.raises(Refused, match="Only ann"):
        as_user(branch, "bob").apply_folder(folder)
    assert changed(as_user(shop.main, "bob").apply_folder(folder, dry_run=True)) == {"changed total"}
    branch.apply_folder(folder)
    assert total(shop.main) == 50
    merge(branch)
    assert total(shop.main) == 51


def test_what_is_in_production_becomes_an_orphan_and_can_come_back(shop, branch, folder, empty):
    branch.export_folder(folder)
    text = folder[TOTAL]
    del folder[TOTAL]

    assert "Production keeps the rows of 'total'" in branch.apply_folder(folder).notes[0]
    assert not branch.apply_folder(folder).changes_anything
    merge(branch)
    assert shop.main.export_folder(folder).written == ("orphans/total.yaml",)
    empty.apply_folder(folder)
    assert (total(shop.main), empty.dataset("total").orphaned) == (50, True)

    del folder["orphans/total.yaml"]
    folder[TOTAL] = text
    assert changed(shop.create_branch("back").apply_folder(folder)) == {"added total"}


def test_a_branch_gets_local_variables_keeps_its_secrets_and_describes_no_column(shop, folder):
    shop.main.set_variable("unused", 1)
    branch = shop.create_branch("fix")
    branch.set_secret("token", "s3cr3t")
    branch.set_variable("mine", "007")
    branch.export_folder(folder)
    assert folder["variables.yaml"] == 'least: 20\nmine: "007"\nunused: 1\n'
    folder["variables.yaml"] = "least: 30"
    folder["sources/orders.yaml"] += "column_descriptions:\n  id: Its number\n"

    notes = " ".join(branch.apply_folder(folder).notes)

    held = {each.name: (each.shown, each.scope) for each in branch.variables()}
    assert held == {"least": ("30", "local"), "token": ("(secret)", "local"), "unused": ("1", "global")}
    assert "cannot unset a global" in notes
    assert "column descriptions of 'orders' were left" in notes
    assert shop.main.dataset("orders").info.columns[0].description is None
    with pytest.raises(Refused, match=r"never applied:\n  sources/orders.yaml\n  variables.yaml"):
        branch.export_folder(folder)
    folder["variables.yaml"] = "least: 20"
    branch.apply_folder(folder)
    assert branch.variables()[0].scope == "global"
    folder["variables.yaml"] += "\ntoken: plain"
    with pytest.raises(Invalid, match=r"variables.yaml:2: 'token' is a secret"):
        branch.apply_folder(folder)


DECLARED = {
    "sources/a.yaml": "columns:\n  id: integer\n  code: varchar\n  day: date\n  note: varchar\n",
    "transformations/b.sql": "select id, code, day + 1 as day, note from a",
}


@pytest.mark.parametrize("kind", ["csv", "parquet", "frame"])
def test_the_first_import_honours_declared_columns(empty, home, tmp_path, kind):
    empty.apply_files(DECLARED | {"sources/a.yaml": "columns: {id: date}"})
    assert empty.apply_files(DECLARED).failing == ()
    with pytest.raises(RunFailed, match="%dataset import a FILE"):
        empty.run()
    rows, path = pa.table({"id": [1], "code": [12], "day": ["2024-01-31"]}), tmp_path / f"a.{kind}"
    path.write_text("id,code,day\n1,12,2024-01-31\n") if kind == "csv" else pq.write_table(rows, path)

    empty.import_frame("a", rows) if kind == "frame" else empty.import_file("a", path)
    empty.run()

    assert list(map(str, empty.read("a").schema.types)) == ["int32", "string", "date32[day]", "string"]
    assert list(map(str, empty.read("b").to_pylist()[0].values())) == ["1", "12", "2024-02-01", "None"]
    assert not empty.apply_files(DECLARED).changes_anything
    assert verify(Project(home)).faults == ()


def test_sources_with_no_rows_can_be_keyed_unknown_and_deployed(project, empty, home):
    files = {"sources/h.yaml": "mode: history\nkey: id\ncolumns: {id: int}", "sources/unknown.yaml": ""}
    assert (
        empty.apply_files(files | {"transformations/v.sql": "select valid_to, x from h, unknown"}).failing
        == ()
    )
    empty.apply_files(files)
    (dataflow := project.dataflow("copy")).deploy(reference_all=True)
    branch = dataflow.create_branch("fix")

    assert not branch.apply_files(files).changes_anything
    with pytest.raises(Invalid, match=r"h.yaml:3: Column 'id' of 'h' is Integer on main"):
        branch.apply_files(files | {"sources/h.yaml": files["sources/h.yaml"].replace("int", "date")})
    for name in ("h", "unknown"):
        empty.import_frame(name, batch(1))
    assert [empty.read(name).schema.types[0] for name in ("h", "unknown")] == [pa.int32(), pa.int64()]
    assert verify(Project(home)).faults == ()


def test_two_branches_that_fill_one_declared_source_differently_conflict(shop, folder):
    shop.main.export_folder(folder)
    folder["sources/new.yaml"] = "columns: {id: bigint}"
    one, other = (shop.create_branch(name) for name in ("one", "other"))
    for number, each in enumerate((one, other)):
        each.apply_folder(folder)
        each.import_frame("new", batch(number))

    merge(one)

    assert (ids(shop.main, "new"), [each.name for each in other.submit("Other").conflicts]) == ([0], ["new"])
    with pytest.raises(Refused, match="no file can settle"):
        other.apply_folder(folder, update=True, overwrite=True)


def test_it_works_through_a_server(served_project, folder):
    main = served_project.create_dataflow("served").main
    folder.update(DECLARED | {"transformations/c.sql": b"\xff"})
    with pytest.raises(Invalid, match=r"c.sql:1"):
        main.apply_folder(folder)
    del folder["transformations/c.sql"]

    main.apply_folder(folder)
    main.transform("b", "from a")

    assert main.export_folder(folder).written == ("transformations/b.sql",)


def test_a_declared_source_that_becomes_a_step_is_free_of_its_columns(empty):
    empty.apply_files({"sources/a.yaml": "columns: {id: date, other: date}"})
    empty.apply_files({"transformations/a.sql": "select 1 as id"})

    empty.run()

    assert empty.read("a").to_pylist() == [{"id": 1}]


@pytest.mark.parametrize(
    "edit",
    [
        {"sources/a.yaml": "columns: {n: date}"},
        {"transformations/b.sql": "select current_date as n from a"},
        {"macros/twice.sql": "create macro twice(x) as x.nosuch"},
    ],
)
def test_it_warns_of_what_an_edit_breaks_further_down(empty, edit):
    files = {"sources/a.yaml": "columns: {n: int}", "macros/twice.sql": "create macro twice(x) as x * 2"}
    files |= {"transformations/b.sql": "from a", "transformations/c.sql": "select twice(n) as n from b"}
    files |= {"checks/d.sql": "-- ---\n-- on: b\n-- ---\nfrom b where twice(n) > 9"}
    assert empty.apply_files(files).failing == ()

    failing = empty.apply_files(files | edit).failing

    assert [each.path for each in failing] == ["checks/d.sql", "transformations/c.sql"]
