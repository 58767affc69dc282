"""One analyst's day, timed cell by cell: on 100 rows and on a million, in process and over HTTP."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import duckdb

from .notebook import Notebook, jupyter_server
from .timing import expect, seconds

SIZES = (100, 1_000_000)
REPEATS = 3
ROWS = (
    "select n as id, 'customer ' || n % 9973 as customer, date '2026-01-01' + (n % 365)::int as day, "
    "(n % 100000 / 100)::decimal(9,2) as amount, md5(n::varchar) as note from range({}) r(n)"
)
DAY = """\
%dataflow create day
%dataset import sales {rows} --key id
%dataset show sales
%dataset read sales
%dataset set sales --title Sales
%dataset describe sales id Counted
%variable set least 1
%%transform clean --run|from sales where amount >= $least - 1
%%transform log --mode append --run|from sales
%%transform form --steps --run|- from: clean|- filter: amount > 5
%%check positive --on clean|from clean where amount < 0
%%module rates|RATE = 2
%query select customer, sum(amount) from sales group by all
%query select id + 1 as id, note from sales
%dataflow deploy --reference-all
%dataflow graph
%dataset list
%transform list
%library
%branch create edit
%%run_transform clean|select * replace ((amount + (id % 100 = 0)::int)::decimal(9,2) as amount), 1 as extra from sales
%diff clean --key id
%diff
%dataset drop-column clean extra --yes
%dataset clone log
%dataset reset log --yes
%dataset discard log
%branch status
%branch versions
%branch update
%merge submit --title Edit
%merge rehearse
%merge comment Fine
%merge show
%merge approve
%merge revert
%branch switch main
%run_transform --dry-run
%runs
%dataset history sales
%dataset restore sales 1
%dataset export sales {folder}/sales.csv
%dataflow audit
%branch delete edit --yes
%dataflow delete day --yes"""


def one_day(where: Path | str, folder: Path, size: int) -> list[float]:
    cell, taken = Notebook(where), []
    for line in DAY.splitlines():
        code = line.format(rows=folder / f"{size}.parquet", folder=folder).replace("|", "\n")
        taken.append(seconds(partial(cell, code)))
    expect(duckdb.sql(f"select count(*) from '{folder}/sales.csv'").fetchall(), [(size,)])
    return taken


def title_of(line: str) -> str:
    return line.partition("|")[0].replace("{rows}", "rows.parquet").replace("{folder}/", "")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, jupyter_server(folder := Path(name)) as url:
        columns = []
        for size in SIZES:
            duckdb.sql(f"copy ({ROWS.format(size)}) to '{folder}/{size}.parquet'")
            for where in (folder / "here", url):
                days = [one_day(where, folder, size) for _ in range(REPEATS)]
                columns.append([statistics.median(times) for times in zip(*days, strict=True)])
    print(f"| Cell | 100 rows | Over HTTP | A million | Over HTTP |\n|---|{'--:|' * 4}")
    for line, *times in zip(DAY.splitlines(), *columns, strict=True):
        print(f"| `{title_of(line)}` | {' | '.join(f'{each * 1000:,.0f} ms' for each in times)} |")
