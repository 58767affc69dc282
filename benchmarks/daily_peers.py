"""SQLMesh and dbt on the daily workload, with incremental models written by hand:

python -m benchmarks.daily_peers sqlmesh|dbt DATA
"""

import contextlib
import json
import os
import sys
import tempfile
from datetime import date, timedelta
from importlib.metadata import version
from pathlib import Path

import duckdb

from .daily_workload import FIRST, MODELS, SOURCES, TENTH, UNUSED_COLUMN, measure
from .peers import OFFLINE


class Peer:
    def __init__(self, root: Path) -> None:
        self.root, self.database = root, str(root / "data.duckdb")
        (root / "models").mkdir()

    def write(self, path: str, content: object) -> None:
        (self.root / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def load(self, name: str, path: Path) -> None:
        self.execute("create schema if not exists raw")
        self.execute(f"create table if not exists raw.{name} as from '{path}' limit 0")
        self.execute(f"insert into raw.{name} from '{path}'")


class SqlMesh(Peer):
    def __init__(self, root: Path) -> None:
        from sqlmesh import Context

        super().__init__(root)
        connection = {"type": "duckdb", "database": self.database, "connector_config": OFFLINE}
        defaults = {"dialect": "duckdb", "start": str(FIRST)}
        settings = {"model_defaults": defaults, "disable_anonymized_analytics": True}
        self.write("config.yaml", {"gateways": {"local": {"connection": connection}}, **settings})
        self.save("")
        self.context = Context(paths=root)

    def save(self, extra: str) -> None:
        names = {name: f"raw.{name}" for name in SOURCES} | {name: f"bench.{name}" for name in MODELS}
        for name, (query, by) in MODELS.items():
            kind = "INCREMENTAL_BY_TIME_RANGE (time_column day)" if by else "FULL"
            where = f"where {by} between @start_date and @end_date" if by else ""
            text = query.format(**names, where=where, extra=extra)
            self.write(f"models/{name}.sql", f"MODEL (name bench.{name}, kind {kind});\n{text}")

    def execute(self, sql: str) -> None:
        self.context.engine_adapter.cursor.execute(sql)

    def plan(self, environment: str, day: date) -> None:
        self.context.refresh()
        quickly = dict.fromkeys(("auto_apply", "no_prompts", "no_diff", "skip_tests", "skip_linter"), True)
        self.context.plan(environment, execution_time=day + timedelta(1), **quickly)

    def build(self, day: date) -> None:
        self.plan("prod", day)

    def refresh(self, day: date) -> None:
        self.context.run("prod", execution_time=day + timedelta(1), skip_janitor=True)

    def add_column(self, day: date) -> None:
        self.save(UNUSED_COLUMN)
        self.plan("dev", day)

    def total(self) -> object:
        return self.context.engine_adapter.fetchone("select sum(revenue) from bench.totals")[0]

    def close(self) -> None:
        self.context.close()


class Dbt(Peer):
    def __init__(self, root: Path) -> None:
        from dbt.cli.main import dbtRunner

        super().__init__(root)
        self.runner = dbtRunner()
        target = {
            "type": "duckdb",
            "path": self.database,
            "threads": os.cpu_count(),
            "config_options": OFFLINE,
        }
        targets = {name: {**target, "schema": name} for name in ("prod", "dev")}
        flags = {"send_anonymous_usage_stats": False}
        self.write("profiles.yml", {"bench": {"target": "prod", "outputs": targets}})
        self.write("dbt_project.yml", {"name": "bench", "profile": "bench", "flags": flags})
        tables = [{"name": name} for name in SOURCES]
        self.write("models/sources.yml", {"version": 2, "sources": [{"name": "raw", "tables": tables}]})
        self.save("")
        self.connection = duckdb.connect(self.database, config=OFFLINE)

    def save(self, extra: str) -> None:
        names = {name: f"{{{{ source('raw', '{name}') }}}}" for name in SOURCES}
        names |= {name: f"{{{{ ref('{name}') }}}}" for name in MODELS}
        for name, (query, by) in MODELS.items():
            kind = (
                "materialized='incremental', incremental_strategy='append'" if by else "materialized='table'"
            )
            newer = f"{{% if is_incremental() %}} where {by} > (select max(day) from {{{{ this }}}}) {{% endif %}}"
            text = query.format(**names, where=newer if by else "", extra=extra)
            self.write(f"models/{name}.sql", f"{{{{ config({kind}) }}}}\n{text}")

    def execute(self, sql: str) -> None:
        self.connection.execute(sql)

    def run(self, target: str, *options: str) -> None:
        places = {"target-path": self.root / target, "project-dir": self.root, "profiles-dir": self.root}
        quietly = ["--log-level", "none", "--log-level-file", "none", "--no-version-check"]
        words = [word for flag, path in places.items() for word in (f"--{flag}", str(path))]
        outcome = self.runner.invoke(["run", *options, "--target", target, *words, *quietly])
        if not outcome.success:
            raise RuntimeError(outcome.exception or outcome.result)

    def build(self, day: date) -> None:
        self.run("prod")

    def refresh(self, day: date) -> None:
        self.run("prod", "--no-write-json")

    def add_column(self, day: date) -> None:
        self.save(UNUSED_COLUMN)
        self.run("dev", "--select", "state:modified+", "--state", str(self.root / "prod"), "--defer")

    def total(self) -> object:
        return self.connection.execute("select sum(revenue) from prod.totals").fetchall()[0][0]

    def close(self) -> None:
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager

        self.connection.close()
        DuckDBConnectionManager.close_all_connections()


if __name__ == "__main__":
    tool, package = {"sqlmesh": (SqlMesh, "sqlmesh"), "dbt": (Dbt, "dbt-core")}[sys.argv[1]]
    for first in (TENTH, FIRST):
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.redirect_stdout(sys.stderr),
            contextlib.closing(tool(Path(folder))) as opened,
        ):
            seconds = measure(opened, Path(sys.argv[2]), first)
    print(json.dumps({"version": version(package), "seconds": seconds}))
