"""Every verb, in a real kernel, on confidential rows and secrets that hold markers."""

import base64
import hashlib
import json
import socket
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from branchflow_jupyter.magics.loading import MAGICS
from branchflow_jupyter.magics.words import split
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.service.maintenance.verify import verify

from .searching import holding, in_database, outside_data_files, stored_values

ROW, DELETED, LATE = "rowmarker", "deletedmarker", "latemarker"
SECRET = "sk" + hashlib.sha512(b"secret").hexdigest()[:70]
CREDENTIAL = "credentialmarker"
BASIC = base64.b64encode(f"ann:{SECRET}".encode()).decode()
SECRETS = [CREDENTIAL, *(text[at : at + 12] for text in (SECRET, BASIC[8:]) for at in range(len(text) - 11))]

FILES = {
    "people.csv": f"id,name,pin\n1, {ROW}a , {DELETED} \n2,{ROW}b,x\n",
    "more.csv": f"id,name\n3, {ROW}c \n",
    "last.csv": f"id,name\n4,{ROW}d\n",
    "ragged.csv": f"id,name\n1,a\n2,b\n3,{ROW},{ROW}\n4,d\n",
    "unfit.csv": f"id,name\n{ROW},a\n",
    "broken.json": f'[{{"id": 1}}, {ROW}]',
    "late.csv": f"id,name\n1, {LATE} \n",
    "dbt/seeds/staff.csv": f"id,name\n1,{ROW}e\n",
    "dbt/target/manifest.json": json.dumps(
        {
            "metadata": {"dbt_schema_version": "manifest/v12.json", "project_name": ""},
            "nodes": {
                "staff": {"unique_id": "staff", "name": "staff", "resource_type": "seed"}
                | {"original_file_path": "seeds/staff.csv"}
            },
        }
    ),
    "drop/1.csv": f"id,name\n1, {ROW}f \n",
    "drop/2.csv": f"id,name\n1,a\n2,b\n3,{ROW},{ROW}\n4,d\n",
    "plain.csv": f"id,pin\n1, {DELETED} \n",
}
NOISY = """%%transform noisy --python --run
def transform(people):
    print(people)
    raise ValueError(people.name[0])"""
FETCHING = """%%transform fetched --python --run
import base64, pandas as pd, polars as pl
def transform(*, token):
    print(pd.DataFrame({"t": [token]}), pl.DataFrame({"t": [token]}))
    print("Basic", base64.b64encode(f"ann:{token}".encode()))
    raise ValueError("x" * 940 + token)"""


class Fails(str):
    """A cell that ends in an error."""


CELLS = [
    "%load_ext branchflow_jupyter\n%dataflow create clinic\n%dataflow list\n%dataflow show\n%whoami",
    "%dataset import people people.csv --sensitivity confidential --key id --label raw",
    Fails(NOISY),
    "%runs log 2 noisy\n%runs show 2\n%runs show 1\n%runs cancel 2\n%transform debug noisy",
    "%transform delete noisy --yes\n%variable set token --from-env MARKED_SECRET",
    Fails(FETCHING),
    "%runs log 3 fetched\n%transform delete fetched --yes",
    Fails("%%run_transform parsed\nselect $token::json as a, $token::int as b"),
    Fails("%%run_transform parsed\nselect strptime($token, '%Y') as a"),
    Fails("%%run_transform parsed\nselect name::int as a from people"),
    Fails("%%run_transform parsed --steps\n- from: people\n- cast: {name: int}"),
    "%transform build parsed\n%transform delete parsed --yes",
    *(Fails(f"%dataset import people {name}") for name in ("ragged.csv", "unfit.csv", "broken.json")),
    Fails("%dataset import others ragged.csv --sensitivity restricted"),
    "%dataset read people",
    "%dataset read people --as polars\n%dataset read people --as arrow\nframe = %dataset read people",
    "%dataset import copy --frame frame --sensitivity confidential\n%dataset delete copy --yes",
    "%dataset show people\n%dataset list\n%dataset history people\n%dataset export people out.csv",
    "%query from people",
    "%%query kept\nfrom people",
    Fails("%query select name::int from people"),
    Fails("%query select error(name) from people"),
    "%dataset grant people bob\n%dataset access people\n%dataset revoke people bob",
    '%dataset describe people name "Who it is"\n%dataset drop-column people pin --yes',
    "imported = %dataset import plain plain.csv\n%dataset drop-column plain pin --yes",
    "%dataset import late late.csv",
    "%dataset show late\n%query from late",
    "%dataset read late",
    "%dataset set late --sensitivity confidential",
    "%%module helpers\nLIMIT = 1",
    "%module list\n%module show helpers\n%module load helpers\n%module delete helpers --yes",
    "%%sql_macro everyone\ncreate macro everyone() as table from people",
    "%query from everyone()",
    "%sql_macro list\n%sql_macro show everyone\n%sql_macro load everyone\n%sql_macro delete everyone --yes",
    "%%check none --on people\nfrom people",
    Fails("%run_transform"),
    "%check add named --on people --not-null id --warn\n%check delete named --yes",
    "%check list\n%check load none\n%check delete none --yes",
    "%%transform log --mode append\nselect if(id = 3, error(name), id) as id, name from people",
    "%run_transform\n%dataset import people more.csv\n%dataset import people last.csv",
    Fails("%run_transform"),
    "%dataset drop-batch people 1 --yes\n%run_transform\n%dataset restore people 2",
    "%%transform names\nselect id, name from people",
    "%%transform loud\nselect id, name from names",
    "%branch export pipeline\n%branch apply pipeline --dry-run\n%branch apply pipeline",
    "%test make names\n%test make loud",
    "%%test named --on names\ngiven: {people: [{id: 1}]}\nexpect: [{id: 2}]",
    Fails("%test"),
    "%test list\n%test show named\n%test load named\n%test delete named --yes",
    "%lineage names\n%lineage people name\n%run_transform --dry-run",
    "%transform list\n%transform show names\n%transform load names\n%variable list\n%variable unset token",
    "%connection add till sqlite:///till.db?mode=rwc\n%connection test till\n%connection list",
    Fails("%connection add far --from-env MARKED_DATABASE"),
    "%%run_transform send --to-connection till --table people\nselect name from people",
    Fails(
        "%%run_transform back --connection till --sensitivity confidential\nselect json_extract('1', name) from people"
    ),
    "%transform delete send --yes\n%transform delete back --yes\n%connection remove till",
    "%cluster add far --spark local[1] --conf-from-env spark.hadoop.fs.s3a.secret.key=MARKED_CREDENTIAL",
    "%cluster edit far --conf spark.cores.max=1\n%cluster list\n%cluster use embedded",
    "%cluster add small --threads 1\n%cluster remove small",
    "%dataset reference people --yes\n%dataflow deploy\n%dataflow graph\n%dataflow set --owner ann",
    "%library\n%library labels\n%library rename-label raw fresh\n%library remove-label fresh",
    '%schedule set "0 6 * * *"\n%schedule show\n%schedule off',
    "%alert add --from-env MARKED_URL --on decision\n%alert list\n%alert allow",
    Fails("%alert test 1"),
    Fails("%alert disallow example.com"),
    "%alert remove 1",
    "%branch create other",
    "%%transform names\nselect id, upper(name) as name from people",
    "%%transform loud\nselect id, name || '!' as name from names",
    "%merge submit --title Other\n%branch create fix",
    "%dataset clone log\n%dataset reset log --yes\n%dataset discard log",
    "%%transform names\nselect id, trim(name) as name from people",
    "%%transform loud --unsafe\nselect id, name || '?' as name from names",
    "%transform mark-safe loud\n%run_transform names loud\n%diff names\n%diff names --key id\n%diff",
    "%merge approve 1\n%merge submit --title Fix\n%merge resolve --name loud --theirs",
    "%%merge resolve --name names\nselect id, name from people where name::int > 0",
    Fails("%merge rehearse"),
    "%merge show",
    Fails("%merge approve"),
    '%merge show\n%merge comment "No good"\n%merge reject\n%branch update',
    "%%transform names\nselect id, lower(name) as name from people",
    "%merge submit --title Again\n%merge rehearse\n%merge approve\n%merge revert\n%merge close\n%merge list",
    "%branch switch fix\n%branch status\n%branch list\n%branch versions\n%runs list\n%dataflow audit",
    "%%transform extra\nfrom people",
    "%dataset rename extra spare\n%dataset rebuild spare\n%dataset rebuild spare --undo",
    Fails("%%dataset rebuild people\nselect id, name::int as name from people"),
    "%%dataset rebuild people --erase\nfrom people where id > 1",
    "%merge submit --title Erase\n%dataset rebuild people --undo",
    "%branch restore 1",
    "%dataflow create ward\n%dataset import staff last.csv --sensitivity confidential",
    Fails("%dataset import dropped drop --sensitivity confidential"),
    "%dataset watch dropped drop --sensitivity confidential --settle 0",
    Fails("%run_transform"),
    Fails("%dataset take-file dropped 2.csv"),
    "%dataset skip-file dropped 2.csv\n%dataset files dropped\n%dataset unwatch dropped",
    "%dataflow import-dbt ward dbt\n%dataset read staff\n%dataflow use clinic",
    "%branch delete other --yes\n%dataflow create spare\n%dataflow delete spare --yes\n%dataflow use clinic",
]


def verbs_in(cell):
    lines = cell.splitlines()[:1] if cell.startswith("%%") else cell.splitlines()
    for name, _, rest in (line.partition(" ") for line in lines):
        if magic := MAGICS.get(name):
            yield magic.choose(split(rest))[0].prog


@pytest.fixture
def refusing():
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        yield taken


@pytest.fixture
def saved(tmp_path, home, monkeypatch, refusing):
    """The notebook, executed and saved with its widgets' state."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    environment = {
        "BRANCHFLOW_HOME": home,
        "BRANCHFLOW_USER": "ann",
        "IPYTHONDIR": tmp_path / "ipython",
        "JUPYTER_DATA_DIR": tmp_path / "jupyter",
        "JUPYTER_PATH": f"{sys.prefix}/share/jupyter",
        "MARKED_SECRET": SECRET,
        "MARKED_URL": f"http://127.0.0.1:{refusing.getsockname()[1]}/{SECRET}",
        "MARKED_CREDENTIAL": CREDENTIAL,
        "MARKED_DATABASE": f"mysql://ann:{CREDENTIAL}@{CREDENTIAL}@127.0.0.1/clinic",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(str(cell)) for cell in CELLS])
    client = NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": str(tmp_path)}})
    with client.setup_kernel():
        for number, cell in enumerate(notebook.cells):
            client.execute_cell(cell, number)
        client.set_widgets_metadata()
        nbformat.write(notebook, tmp_path / "saved.ipynb")
        # The kernel lives on, so that the database's log is still there to be searched.
        yield tmp_path / "saved.ipynb"


def test_no_marker_is_in_the_saved_notebook_the_database_or_a_backup(saved, home, tmp_path):
    every_verb = {verb.prog for magic in MAGICS.values() for verb in magic.verbs.values()}
    assert every_verb - {verb for cell in CELLS for verb in verbs_in(cell)} == set()
    notebook, markers = nbformat.read(saved, 4), [ROW, DELETED, LATE, *SECRETS]
    errors = [[each.evalue for each in cell.outputs if "evalue" in each] for cell in notebook.cells]
    surprises = [
        (c, told) for c, told in zip(CELLS, errors, strict=True) if bool(told) != isinstance(c, Fails)
    ]
    assert surprises == []

    leaking = [cell.source for cell in notebook.cells if any(each in str(cell).lower() for each in markers)]
    assert (leaking, holding(saved, *markers), len(notebook.metadata.widgets)) == ([], [], 1)
    assert (home / "state.db-wal").exists()
    assert in_database(home, *markers) == []
    assert {path.partition("/")[0] for path in holding(home, *SECRETS)} == {"secrets"}

    back_up(Project(home), backup := tmp_path / "backup", "ann")
    assert outside_data_files(holding(backup, *markers)) == []
    assert (ROW in stored_values(backup), DELETED in stored_values(backup)) == (True, False)
    assert verify(Project(backup)).faults == ()
