"""SQLMesh and dbt on the branch loop, warm and in process. Each runs under a Python that has that tool alone:

python -m benchmarks.peers sqlmesh|dbt SIZE REPEATS
"""

import contextlib
import json
import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import duckdb

from .workload import EVENTS, medians, name_of, sql_of

os.environ.update(
    DO_NOT_TRACK="1",
    DBT_SEND_ANONYMOUS_USAGE_STATS="false",
    SQLMESH__DISABLE_ANONYMIZED_ANALYTICS="true",
    # SQLMesh is faster on a project of this size without the pool that it forks at each reload.
    MAX_FORK_WORKERS="1",
)
OFFLINE = {"autoinstall_known_extensions": False}


class Peer:
    def __init__(self, root: Path) -> None:
        self.root, self.database = root, str(root / "data.duckdb")
        (root / "models").mkdir()
        with duckdb.connect(self.database, config=OFFLINE) as connection:
            connection.execute(f"create schema raw; create table raw.events as {EVENTS}")

    def write(self, path: str, content: object) -> None:
        """JSON is YAML."""
        (self.root / path).write_text(content if isinstance(content, str) else json.dumps(content))


class SqlMesh(Peer):
    """A branch is an environment. Promoting one computes nothing."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        connection = {"type": "duckdb", "database": self.database, "connector_config": OFFLINE}
        settings = {"model_defaults": {"dialect": "duckdb"}, "disable_anonymized_analytics": True}
        self.write("config.yaml", {"gateways": {"local": {"connection": connection}}, **settings})

    def save(self, chain: int, level: int, increment: int) -> None:
        name, parent = name_of(chain, level), f"bench.{name_of(chain, level - 1)}" if level else "raw.events"
        self.write(
            f"models/{name}.sql", f"MODEL (name bench.{name}, kind FULL);\n{sql_of(parent, level, increment)}"
        )

    def plan(self, environment: str, **options: bool) -> None:
        self.context.refresh()
        quickly = dict.fromkeys(("auto_apply", "no_prompts", "no_diff", "skip_tests", "skip_linter"), True)
        self.context.plan(environment, **quickly, **options)

    def build(self) -> None:
        from sqlmesh import Context

        self.context = Context(paths=self.root)
        self.plan("prod")

    def create_branch(self) -> None:
        self.plan("dev", include_unmodified=True)

    def run_on_branch(self) -> None:
        self.plan("dev")

    def merge(self) -> None:
        self.plan("prod")

    run_production = merge

    def total(self, where: str, name: str) -> int:
        schema = {"production": "bench", "new branch": "bench__dev", "edited branch": "bench__dev"}[where]
        return self.context.engine_adapter.fetchone(f"select sum(amount) from {schema}.{name}")[0]

    def close(self) -> None:
        self.context.close()


class Dbt(Peer):
    """A branch is a target that defers to production's manifest. Merging rebuilds the changed models in production."""

    def __init__(self, root: Path) -> None:
        from dbt.cli.main import dbtRunner

        super().__init__(root)
        self.runner, self.state = dbtRunner(), root / "state"
        self.state.mkdir()
        self.modified = ["--select", "state:modified+", "--state", str(self.state)]
        target = {
            "type": "duckdb",
            "path": self.database,
            "threads": os.cpu_count(),
            "config_options": OFFLINE,
        }
        targets = {name: {**target, "schema": name} for name in ("prod", "dev", "whole")}
        flags = {"send_anonymous_usage_stats": False, "partial_parse": True}
        self.write("profiles.yml", {"bench": {"target": "prod", "outputs": targets}})
        self.write(
            "dbt_project.yml",
            {"name": "bench", "profile": "bench", "flags": flags, "models": {"+materialized": "table"}},
        )
        self.write(
            "models/sources.yml", {"version": 2, "sources": [{"name": "raw", "tables": [{"name": "events"}]}]}
        )

    def save(self, chain: int, level: int, increment: int) -> None:
        parent = f"ref('{name_of(chain, level - 1)}')" if level else "source('raw', 'events')"
        self.write(f"models/{name_of(chain, level)}.sql", sql_of(f"{{{{ {parent} }}}}", level, increment))

    def dbt(self, command: str, target: str, *options: str) -> None:
        # Each target keeps its own cache of parsed files.
        places = [
            "--target-path",
            str(self.root / target),
            "--project-dir",
            str(self.root),
            "--profiles-dir",
            str(self.root),
        ]
        quietly = ["--log-level", "none", "--log-level-file", "none", "--no-version-check"]
        outcome = self.runner.invoke([command, *options, "--target", target, *places, *quietly])
        if not outcome.success:
            raise RuntimeError(outcome.exception or outcome.result)

    def publish(self, *options: str) -> None:
        self.dbt("run", "prod", *options)
        shutil.copy(self.root / "prod" / "manifest.json", self.state)

    def build(self) -> None:
        self.publish()

    def create_branch(self) -> None:
        self.dbt("clone", "whole", "--state", str(self.state), "--no-write-json")

    def warm_branch(self) -> None:
        self.dbt("parse", "dev", "--no-write-json")

    def run_on_branch(self) -> None:
        self.dbt("run", "dev", *self.modified, "--defer", "--no-write-json")

    def merge(self) -> None:
        self.publish(*self.modified)

    def run_production(self) -> None:
        self.dbt("run", "prod", *self.modified, "--no-write-json")

    def total(self, where: str, name: str) -> int:
        schema = {"production": "prod", "new branch": "whole", "edited branch": "dev"}[where]
        with duckdb.connect(self.database, config=OFFLINE) as connection:
            return connection.execute(f"select sum(amount) from {schema}.{name}").fetchall()[0][0]

    def close(self) -> None:
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager

        DuckDBConnectionManager.close_all_connections()


if __name__ == "__main__":
    tool, package = {"sqlmesh": (SqlMesh, "sqlmesh"), "dbt": (Dbt, "dbt-core")}[sys.argv[1]]
    with contextlib.redirect_stdout(sys.stderr):
        seconds = medians(tool, int(sys.argv[2]), int(sys.argv[3]))
    print(json.dumps({"version": version(package), "seconds": seconds}))
