"""Requests that rebuild, rename and erase, and what must hold whenever one is cut short.

The append source `accounts` feeds the append step `entries`, which `balance` sums. Each request adds 1 to every
amount, computes `entries` anew, and gives `balance` its own number for a name. So one that was applied twice or
in part would show. Some also erase an owner who came just before.
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from branchflow_jupyter import connect
from branchflow_jupyter.service import Service
from branchflow_jupyter.warehouse.folders import Folder

from ..correcting.traces import traces_of
from ..support import catalog, files_of, warehouse_of

FIRST_OWNER = "ann"


def set_up(main):
    main.import_frame("accounts", pa.table({"owner": [FIRST_OWNER], "amount": [0]}), mode="append")
    main.transform("entries", "from accounts", mode="append")
    main.transform("balance_0", "select owner, sum(amount)::bigint as amount from entries group by all")


def _marker(number):
    return f"zq{number}marker"


def propose(shop, number, *, erase):
    query = "select * replace (amount + 1 as amount) from accounts"
    if erase:
        shop.main.import_frame("accounts", pa.table({"owner": [_marker(number)], "amount": [0]}))
        shop.main.run("accounts+")
        query += f" where owner <> '{_marker(number)}'"
    branch = shop.create_branch(f"c{number}")
    branch.rebuild("accounts", query, erase=erase)
    branch.rebuild("entries")
    (name,) = (each.name for each in branch.datasets() if each.name.startswith("balance_"))
    branch.rename(name, f"balance_{number}")
    return branch.submit(f"{'erase' if erase else 'correct'} {number}", delete_branch=True)


def _approved(shop):
    """What each did, and its number. Oldest first."""
    requests = sorted(
        (each for each in shop.requests() if each.status == "approved"), key=lambda each: each.id
    )
    return [each.title.split() for each in requests if each.title.startswith(("correct", "erase"))]


def check(home, acknowledged):
    Service(home).close()
    shop, tables = connect(home, "ann").dataflow("shop"), catalog(home)
    approved = _approved(shop)
    assert set(acknowledged) <= {int(number) for _, number in approved}
    balance = f"balance_{approved[-1][1] if approved else 0}"
    for names in ([each.name for each in shop.main.datasets()], [n for _, n in tables.list_tables("shop")]):
        assert [name for name in names if name.startswith("balance_")] == [balance]
    for name in ("accounts", "entries", balance):
        with warnings.catch_warnings(action="ignore"):
            rows = shop.main.read(name).to_pylist()
        outside = tables.load_table(f"shop.{name}").scan().to_arrow().to_pylist()
        assert sorted(rows, key=repr) == sorted(outside, key=repr)
        assert [row["amount"] for row in rows if row["owner"] == FIRST_OWNER] == [len(approved)]
        assert len({row["owner"] for row in rows}) == len(rows)
    for number in [number for what, number in approved if what == "erase"][-2:]:
        assert not (found := traces_of(_marker(number), home)), found
        with warehouse_of(home) as warehouse, TemporaryDirectory() as folder:
            for path in files_of(home) if warehouse.store else ():
                warehouse.copy_file(path, Folder(Path(folder)))
            assert not (found := traces_of(_marker(number), Path(folder))), found
