"""Rows from a real PostgreSQL, against the ADBC driver writing them to Parquet. `scripts/test` installs the server."""

import itertools
import tempfile
from pathlib import Path

import adbc_driver_postgresql.dbapi
import pyarrow.parquet as pq

from branchflow_jupyter import connect
from tests.databases import servers

from .memory import measure
from .timing import expect, header, medians, row

COUNT = 1_000_000
TABLE = f"""
    create unlogged table orders as
    select i::bigint as id, md5(i::text) as reference, 'customer ' || i % 5000 as customer,
        (i % 9973 / 100.0)::numeric(12, 2) as amount, date '2020-01-01' + i % 1500 as day,
        timestamptz '2020-01-01' + i * interval '1 second' as updated_at, i % 3 = 0 as paid
    from generate_series(1, {COUNT}) i
"""
QUERY = "select * from orders"


def by_the_driver(url: str, path: Path) -> None:
    """It leaves decimals as text, and flushes nothing."""
    with adbc_driver_postgresql.dbapi.connect(url) as link, link.cursor() as cursor:
        cursor.execute(QUERY)
        batches = cursor.fetch_record_batch()
        with pq.ParquetWriter(path, batches.schema, compression="zstd", compression_level=1) as writer:
            for batch in batches:
                writer.write_batch(batch)


def main() -> None:
    with servers.postgresql() as port, tempfile.TemporaryDirectory() as folder:
        with servers.connect_to_postgresql(port) as link:
            link.execute(TABLE)
            link.execute("vacuum analyze orders")
        url, names = f"postgresql://ann:{servers.ESCAPED}@127.0.0.1:{port}/postgres", itertools.count()
        branch = connect(Path(folder, "project")).create_dataflow("bench").main
        branch.add_connection("shop", url)

        def fetch(query: str = QUERY, count: int = COUNT, **options: str) -> None:
            branch.transform(name := f"rows{next(names)}", query, connection="shop", **options)
            expect(branch.run(name).info.steps[0].rows, count)

        # This process counts too, so memory comes before the driver has filled it.
        small, large = (
            measure(lambda n=n: fetch(f"select o.* from orders o, generate_series(1, {n})", n * COUNT))[1]
            for n in (1, 5)
        )
        replaced, appended, plain = medians(
            fetch,
            lambda: fetch(mode="append", cursor="updated_at"),
            lambda: by_the_driver(url, Path(folder, "plain.parquet")),
            repeats=5,
        )
    header()
    row("A million rows from PostgreSQL, against ADBC to Parquet", replaced, plain, 1.5)
    row("The same in append mode, with a cursor", appended, plain, 1.5)
    print(f"\nThe largest process holds {small:.0f} MB for one million rows, and {large:.0f} MB for five.")
