from traceback import format_exception

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from branchflow_jupyter import BranchflowError, Invalid, Refused, RunFailed, connect
from branchflow_jupyter.api.rows import DatasetRef, FindSensitive
from branchflow_jupyter.model.paging import Filter
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.service.maintenance.verify import verify
from branchflow_jupyter.widgets.runs import quoted_in

from ..support import ORDERS, column, eventually, notes, python, read
from .searching import holding, in_database, stored_values


@pytest.fixture
def csv(tmp_path):
    def write(text):
        (path := tmp_path / "rows.csv").write_text(text)
        return path

    return write


@pytest.fixture
def backed_up(home, tmp_path):
    def copy():
        back_up(Project(home), folder := tmp_path / "backup", "ann")
        assert verify(Project(folder)).faults == ()
        return folder

    return copy


def test_an_imports_error_says_where_and_its_log_says_what(draft, home, csv):
    with pytest.raises(Invalid, match=r"\(line 4\) has 3 values, but the table has 2") as caught:
        draft.import_file("people", csv("id,name\n1,a\n2,b\n3,Secretia,x\n4,d\n"), sensitivity="restricted")

    assert "--separator" in caught.value.hint
    assert "Secretia" not in repr((caught.value, draft.runs()))
    assert "'3, Secretia, x' (line 4)" in caught.value.run.log("people")
    assert in_database(home, "Secretia") == []


def test_a_message_that_nobody_vouched_for_is_withheld_whole(draft):
    draft.import_frame("people", pa.table({"pin": ["Secretia"]}), sensitivity="confidential")
    body = "from branchflow_jupyter import Refused\nraise Refused(people.pin[0], people.pin[0])"
    python(draft, "novel", body, "people")

    with pytest.raises(RunFailed, match="The message could quote confidential rows") as caught:
        draft.run("novel")

    assert "Secretia" not in repr((caught.value, draft.runs()))
    assert caught.value.run.log("novel").count("Secretia") == 2


def test_what_holds_no_values_is_said_at_any_level(draft):
    draft.import_frame("people", pa.table({"pin": ["Secretia"]}), sensitivity="confidential")

    with pytest.raises(Refused, match=r"'pin' of 'people' is String.*Nothing was written"):
        draft.import_frame("people", pa.table({"pin": [1]}))
    assert "Added 'n'" in notes(draft.import_frame("people", pa.table({"pin": ["a"], "n": [1]})))


def test_marking_a_dataset_takes_its_values_out_of_earlier_runs(draft, home, csv, backed_up):
    imported = draft.import_file("people", csv("id,name\n1, Secretia \n"))
    python(draft, "loud", "print(people)\nraise ValueError(people.name[0])", "people")
    python(draft, "other", "print('Harmless')\nreturn orders", "orders")
    with pytest.raises(RunFailed, match="Secretia"):
        draft.run("loud", "other")
    assert "Secretia" in notes(imported)

    draft.set_metadata("people", sensitivity="confidential")

    assert in_database(home, "Secretia") == []
    assert "Secretia" in draft.link.run(imported.id).log("people")
    backup = backed_up()
    assert [path for path in holding(backup, "Secretia") if not path.endswith(".parquet")] == []
    assert len(holding(backup / "logs", "Harmless")) == 1


@pytest.mark.parametrize("deleted", [True, False])
def test_marking_a_dataset_reaches_what_no_longer_reads_it(draft, home, deleted):
    draft.import_frame("people", pa.table({"name": ["Secretia"]}))
    draft.transform("copy", "from people")
    draft.transform("parsed", "select name::int as n from copy")
    draft.run("copy")
    with pytest.raises(RunFailed, match="Secretia") as failure:
        draft.run("parsed")
    if deleted:
        draft.delete_transformation("parsed")
    else:
        draft.transform("parsed", "select 1 as n")
    draft.transform("copy", "select 'Nobody' as name")
    # What was once read the other way round must not count as a cycle.
    draft.transform("forth", "from people")
    draft.transform("back", "from forth")
    draft.run("back")
    draft.transform("back", "from people")
    draft.transform("forth", "from back")

    draft.set_metadata("people", sensitivity="confidential")

    assert in_database(home, "Secretia") == []
    assert draft.dataset("copy").sensitivity == "confidential"
    assert draft.link.call(FindSensitive(tuple(quoted_in(failure.value.run.info)))) != ()
    draft.run("copy")
    assert draft.dataset("copy").sensitivity == "internal"


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_marking_a_dataset_reaches_rows_behind_a_step_that_has_gone_on_from_another(draft, mode):
    draft.import_frame("people", pa.table({"name": ["Secretia"]}))
    draft.import_frame("open", pa.table({"name": ["Nobody"]}))
    draft.transform("copy", "from people")
    draft.transform("kept", "from copy", mode=mode)
    draft.run("kept")
    draft.transform("copy", "from open")
    draft.run("copy")

    draft.set_metadata("people", sensitivity="confidential")

    assert [draft.dataset(name).sensitivity for name in ("copy", "kept")] == ["internal", "confidential"]


def test_marking_a_dataset_reaches_the_error_of_a_check_that_read_it(draft, home):
    draft.import_frame("people", pa.table({"name": ["Secretia"]}))
    draft.transform("other", "select 1 as n")
    draft.check("parsed", "select name::int from people", on="other")
    with pytest.raises(RunFailed, match="Secretia"):
        draft.run("other")
    draft.delete_check("parsed")

    draft.set_metadata("people", sensitivity="confidential")

    assert in_database(home, "Secretia") == []


def test_what_was_shown_of_a_marked_dataset_stays_sensitive_when_it_is_gone_or_remade(shop, branch, home):
    branch.import_frame("people", pa.table({"name": ["Secretia"]}))
    for name, mode in (("deleted", "replace"), ("remade", "replace"), ("log", "append")):
        branch.transform(name, "from people", mode=mode)
    branch.run()
    branch.check("nobody", "from people", on="large")
    with pytest.raises(RunFailed, match="Secretia"):
        branch.run("large")
    branch.delete_check("nobody")
    branch.delete_transformation("deleted")
    branch.import_frame("others", pa.table({"name": ["Harmless"]}))
    for name in ("remade", "log"):
        branch.transform(name, "from others")
    branch.run()
    shown = tuple(DatasetRef(branch.ref, name) for name in ("people", "deleted", "remade", "log", "others"))

    branch.set_metadata("people", sensitivity="confidential")

    assert in_database(home, "Secretia") == []
    assert [branch.rows(name).row_set.sensitivity for name in ("log", "remade")] == [
        "confidential",
        "internal",
    ]
    assert branch.rows("remade", version=1).row_set.sensitivity == "confidential"
    assert shop.link.call(FindSensitive(shown)) == shown[:4]
    branch.set_metadata("people", sensitivity="internal")
    assert shown[2] not in shop.link.call(FindSensitive(shown))
    branch.set_metadata("people", sensitivity="confidential")
    branch.delete()
    assert shop.link.call(FindSensitive(shown)) == shown[:4]


def test_a_dataset_is_not_marked_behind_the_back_of_a_run(draft, home, gate):
    draft.import_frame("people", pa.table({"name": ["Secretia"]}))
    python(draft, "loud", f"{gate.code}\nraise ValueError(people.name[0])", "people")
    run = draft.run("loud", background=True)
    gate.wait_until_reached()

    with pytest.raises(Refused, match=f"during run {run.id}"):
        draft.set_metadata("people", sensitivity="confidential")
    gate.open()
    with pytest.raises(RunFailed, match="Secretia"):
        run.wait()
    draft.import_frame("people", pa.table({"name": ["Other"]}), sensitivity="confidential")

    # The run is seen to end at its commit, a moment before the log is emptied.
    eventually(lambda: in_database(home, "Secretia") == [])


def test_a_frame_that_cannot_be_stored_is_not_quoted(notebook, draft):
    notebook.shell.user_ns["frame"] = pd.DataFrame({"pin": pd.Series(["Secretia\ud800"], dtype=object)})

    with pytest.raises(BranchflowError, match="could quote sensitive rows"):
        notebook("%dataflow use shop\n%dataset import people --frame frame --sensitivity confidential")


def test_the_client_withholds_what_an_error_could_quote_and_keeps_it_at_hand(draft):
    draft.import_frame("people", pa.table({"id": [1], "pin": ["Secretia"]}))
    draft.transform("parsed", "select pin::int as n from people")
    rows, pin = draft.rows("people"), "Secretia"
    attempts = [
        lambda: draft.query("select pin::int from people"),
        lambda: draft.run("parsed"),
        lambda: rows.page(filters=[Filter("id", "=", pin)]),
        lambda: draft.import_frame("people", pd.DataFrame({"pin": pd.Categorical([1, pin])})),
        lambda: draft.import_frame("people", pl.LazyFrame({"pin": [pin]}).cast(pl.Int64)),
    ]

    def error_of(attempt):
        with pytest.raises(BranchflowError) as caught:
            attempt()
        return caught.value

    before = list(map(error_of, attempts))
    draft.set_metadata("people", sensitivity="confidential")
    after = list(map(error_of, attempts))

    assert all("Secretia" in str(error) for error in before)
    assert [error for error in after if "Secretia" in repr(error) + "".join(format_exception(error))] == []
    assert [error.whole for error in after] == list(map(str, before))


def test_marking_says_what_it_cannot_reach(draft):
    rows, said = pa.table({"pin": ["Secretia"]}), "until a Jupyter Server saves them again"
    draft.import_frame("people", rows)
    draft.import_frame("staff", rows)

    assert said in draft.set_metadata("people", sensitivity="confidential").notes[0]
    assert said in notes(draft.import_frame("staff", rows, sensitivity="confidential"))
    assert draft.set_metadata("people", sensitivity="restricted").notes == ()
    assert said not in notes(draft.import_frame("new", rows, sensitivity="confidential"))


def test_a_bare_read_is_still_the_frame(notebook, draft):
    draft.import_frame("people", pa.table({"pin": ["Secretia"]}), sensitivity="confidential")

    assert notebook("%dataflow use shop\n%dataset read people").pin.tolist() == ["Secretia"]
    assert "never saved" in str(notebook.shown)
    assert "Secretia" not in str(notebook.shown)
    notebook('get_ipython().run_line_magic("dataset", "read people --as polars")')
    assert "never saved" in str(notebook.shown)


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_backup_has_every_version_and_no_deleted_column(draft, csv, backed_up, mode):
    draft.import_frame("people", pa.table({"id": [1]}), mode=mode)
    draft.transform("log", "select id from people", mode="append")
    for number in (2, 3):
        draft.import_file("people", csv(f"id,pin\n{number}, Secretia \n"))
    draft.drop_column("people", "pin")
    versions = [read(draft, "people", version=number) for number in (1, 2, 3, 4)]

    backup = backed_up()

    assert ("Secretia" in stored_values(backup), holding(backup, "Secretia")) == (False, [])
    main = connect(backup, "ann").dataflow("shop").main
    assert [read(main, "people", version=number) for number in (1, 2, 3, 4)] == versions
    main.run("log")
    assert column(main, "log", "id") == [1, 2, 3]
    main.restore_dataset("people", 2)
    assert read(main, "people") == versions[1]


def test_a_backup_reuses_no_result_that_it_took_a_column_from(shop, branch, backed_up):
    branch.transform("large", "select *, 'Secret' || 'ia' as pin from orders")
    branch.run("large")
    shop.create_branch("child", parent="fix")
    branch.drop_column("large", "pin")

    backup = backed_up()

    assert "Secretia" not in stored_values(backup)
    restored = connect(backup, "ann").dataflow("shop").branch("fix")
    assert restored.run("large").outcomes["large"] == "computed"
    assert column(restored, "large", "pin") == ["Secretia"] * 3


def test_a_backup_keeps_a_column_that_another_branch_still_has(shop, branch, backed_up):
    for each, pin in ((branch, "Secretia"), (shop.create_branch("other"), "Kept")):
        each.import_frame("orders", ORDERS.append_column("pin", [[pin] * 3]))
    branch.drop_column("orders", "pin")

    backup = backed_up()

    assert "Secretia" not in stored_values(backup)
    assert column(connect(backup, "ann").dataflow("shop").branch("other"), "orders", "pin") == ["Kept"] * 3


def test_a_rehearsal_gives_no_rows_at_a_level_that_they_have_left(branch):
    branch.import_frame("people", pa.table({"name": ["marker"]}))
    request = branch.submit("People").rehearse()
    assert request.diff("people").info.rows.sensitivity == "internal"

    branch.set_metadata("people", sensitivity="confidential")
    assert request.show().diff("people").info.rows.sensitivity == "confidential"
    request.close()
    with pytest.raises(Refused, match="closed"):
        request.diff("people")
