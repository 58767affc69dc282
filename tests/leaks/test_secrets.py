import base64
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest

from branchflow_jupyter import NotFound, RunFailed, connect
from branchflow_jupyter.model.clusters import Cluster
from branchflow_jupyter.model.masking import MASK, Masker
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.state import clusters

from ..support import python
from .searching import holding, in_database

LONG = "k/+" + hashlib.sha512(b"long").hexdigest()[:69]
SHORT = "hunter2>?x"
KEY = "spark.hadoop.fs.s3a.secret.key"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"a {LONG} b {SHORT} c", f"a {MASK} b {MASK} c"),
        (f"0  {LONG[:46]}...", f"0  {MASK}..."),
        (f"near {LONG[20:32]}!", f"near {MASK}!"),
        (f"{SHORT[:6]}… and ...{SHORT[-5:]}", f"{MASK}… and ...{MASK}"),
        (f"?key={quote(LONG, safe='')[:30]}", f"?key={MASK}"),
        (SHORT.encode().hex(), MASK),
        ("hunter2&gt;?x", MASK),
        (f"a hunter, {LONG[20:31]}...", f"a hunter, {LONG[20:31]}..."),
    ],
)
def test_fragments_and_spellings_are_masked(text, masked):
    assert Masker([LONG, SHORT])(text) == masked


def test_a_fragment_is_found_wherever_it_stands():
    mask = Masker([LONG])
    for indent in range(14):
        for start in range(len(LONG) - 11):
            assert mask(" " * indent + LONG[start : start + 12]) == " " * indent + MASK


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("secret", [LONG, SHORT])
@pytest.mark.parametrize("user", ["al", "ann", "anna"])
def test_a_basic_header_keeps_only_its_user(encode, secret, user):
    before, after = Masker([secret])(encode(f"{user}:{secret}".encode()).decode()).split(MASK)

    assert len(before) <= (len(user) + 1) * 4 // 3 + 1
    assert len(after.rstrip("=")) <= 1


@pytest.mark.parametrize("length", [980, 985, 986])
def test_a_message_is_masked_before_it_is_cut(draft, length):
    draft.set_secret("token", SHORT)
    python(draft, "long", f"raise ValueError('-' * {length} + token + '-' * 50)", "*, token")

    with pytest.raises(RunFailed, match=r"-\*") as caught:
        draft.run("long")

    assert "-h" not in str(caught.value)


def test_state_may_share_the_public_part_of_a_secret_address(draft):
    draft.set_secret("url", "https://example.com/orders?key=abcdef")
    body = "ctx.state['next'] = 'https://example.com/orders?page=2'\nreturn pd.DataFrame({'n': [1]})"
    python(draft, "paged", body, "ctx, *, url")

    assert draft.run("paged").status == "succeeded"


def test_a_password_is_a_credential_by_its_other_names_too(project, home):
    names = ("spark.executorEnv.DB_PASS", "spark.ssl.keyPassphrase")
    project.add_cluster(
        "far", spark="local[1]", conf={**dict.fromkeys(names, "hunter2"), "spark.bypass": "on"}
    )

    assert [Path(path).parent.name for path in holding(home, "hunter")] == ["secrets"]
    assert next(each for each in project.clusters() if each.name == "far").conf["spark.bypass"] == "on"


def test_a_clusters_credentials_are_secrets(project, draft, home, tmp_path):
    settings = {"spark": "sc://127.0.0.1/;token=hunter1", "conf": {KEY: "hunter2"}}
    project.add_cluster("far", **settings)
    draft.use_cluster("far")
    for name, secrets in (("without", False), ("with", True)):
        back_up(Project(home), tmp_path / name, "ann", secrets=secrets)

    assert [Path(path).parent.name for path in holding(home, "hunter")] == ["secrets"]
    assert (holding(tmp_path / "without", "hunter"), len(holding(tmp_path / "with", "hunter"))) == ([], 1)
    restored = connect(tmp_path / "without", "ann")
    with pytest.raises(NotFound, match=f"credentials of the cluster 'far' are not set: 'token', '{KEY}'"):
        restored.dataflow("shop").main.run()
    restored.add_cluster("far", **settings)
    assert len(holding(tmp_path / "without", "hunter")) == 1

    project.edit_cluster("far", conf={KEY: "other"})
    assert holding(home, "hunter2") == []
    draft.use_cluster("embedded")
    project.remove_cluster("far")
    assert holding(home, "hunter") == []


def test_opening_an_earlier_format_takes_credentials_and_quoted_values_out_of_it(home):
    shutil.unpack_archive(Path(__file__).parents[1] / "state" / "saved" / "0001.zip", home)
    with closing(sqlite3.connect(home / "state.db")) as database, database:
        database.execute("pragma secure_delete = off")
        for name, value in (("removed", "hunter1" * 2000), ("far", "hunter2")):
            settings = json.dumps({"spark": "local[1]", "conf": [[KEY, value]]})
            database.execute("insert into clusters values (null, ?, ?, ?)", (name, name, settings))
        database.execute("delete from clusters where name = 'removed'")
        quoting = "json_set(body, '$.notes', json_array('Kept Secretia.'))"
        database.execute(f"update steps set body = {quoting} where name = 'orders'")
    assert [in_database(home, each) for each in ("hunter1", "hunter2", "Secretia")] == [["state.db"]] * 3

    project = connect(home, "ann")

    assert in_database(home, "hunter", "Secretia") == []
    assert [Path(path).parent.name for path in holding(home, "hunter")] == ["secrets"]
    assert project.add_cluster("far", spark="local[1]", conf={KEY: "hunter2"}).conf == {KEY: "(hidden)"}
    assert "Secretia" in project.run(1).log("orders")


def test_opening_an_earlier_format_masks_the_fragments_that_it_let_through(home):
    shutil.unpack_archive(Path(__file__).parents[1] / "state" / "saved" / "0001.zip", home)
    for path, text in ((f"secrets/{'a' * 24}", LONG), ("logs/1-step.log", f"0  {LONG[:46]}...")):
        (home / path).parent.mkdir(exist_ok=True)
        (home / path).write_text(text)
    problem = json.dumps({"kind": "Invalid", "message": f"Input: {LONG[:50]}..."})
    with closing(sqlite3.connect(home / "state.db")) as database, database:
        database.execute("update runs set problem = ?", (problem,))
        database.execute("update steps set body = json_set(body, '$.problem', json(?))", (problem,))

    connect(home, "ann")

    assert holding(home, LONG[10:22]) == [f"secrets/{'a' * 24}"]


def test_results_are_reused_after_their_clusters_credentials_have_moved(project, shop, home):
    def outcome(name):
        branch = shop.create_branch(name)
        branch.use_cluster("lake")
        python(branch, "first", "return orders.head(1)", "orders", pure=True)
        return branch.run("first").outcomes["first"]

    project.add_cluster("lake", spark="local[1]")
    with Project(home).db.write() as tx:
        exposed = Cluster(spark="local[1]", conf=((KEY, "hunter2"),))
        clusters.change(tx, replace(clusters.find(tx, "lake"), settings=exposed))
    assert outcome("before") == "computed"

    Project(home).close()

    assert (in_database(home, "hunter2"), outcome("after")) == ([], "reused")
