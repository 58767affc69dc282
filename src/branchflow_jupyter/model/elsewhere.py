"""The lines with which other tools read a dataset through the catalog."""

import json
from dataclasses import dataclass

from .errors import Invalid
from .types import literal, quoted

PRODUCTION = "branchflow"
"""The name of the warehouse that holds every dataflow's production."""
TOKEN_VARIABLE = "BRANCHFLOW_CATALOG_TOKEN"


@dataclass(frozen=True)
class Snippet:
    tool: str
    language: str
    code: str


def snippets(uri: str, warehouse: str, namespace: str, table: str) -> tuple[Snippet, ...]:
    """None holds the token, since a screen can be saved."""
    if not uri.isprintable() or " " in uri:
        raise Invalid(f"{uri!r} is not an address.", "Give the catalog's URL.")
    return (
        Snippet(
            "pyiceberg", "python", _python(uri, warehouse, namespace, table, "", "table.scan().to_arrow()")
        ),
        Snippet(
            "Polars",
            "python",
            _python(
                uri, warehouse, namespace, table, "import polars as pl\n", "pl.scan_iceberg(table).collect()"
            ),
        ),
        Snippet("DuckDB", "sql", _duckdb(uri, warehouse, namespace, table)),
        Snippet("Spark", "python", _spark(uri, warehouse, namespace, table)),
        Snippet("Trino", "sql", _trino(uri, warehouse, namespace, table)),
    )


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _python(uri: str, warehouse: str, namespace: str, table: str, imports: str, reading: str) -> str:
    return f"""import os
{imports}from pyiceberg.catalog.rest import RestCatalog

catalog = RestCatalog(
    "branchflow",
    uri={_text(uri)},
    warehouse={_text(warehouse)},
    token=os.environ["{TOKEN_VARIABLE}"],
)
table = catalog.load_table(({_text(namespace)}, {_text(table)}))
rows = {reading}"""


def _duckdb(uri: str, warehouse: str, namespace: str, table: str) -> str:
    return f"""create secret branchflow (type iceberg, token 'YOUR_TOKEN');
attach {literal(warehouse)} as branchflow (type iceberg, secret branchflow, endpoint {literal(uri)});
from branchflow.{quoted(namespace)}.{quoted(table)};"""


def _spark(uri: str, warehouse: str, namespace: str, table: str) -> str:
    return f"""# Spark needs the iceberg-spark-runtime jar of its version.
import os

spark.conf.set("spark.sql.catalog.branchflow", "org.apache.iceberg.spark.SparkCatalog")
spark.conf.set("spark.sql.catalog.branchflow.type", "rest")
spark.conf.set("spark.sql.catalog.branchflow.uri", {_text(uri)})
spark.conf.set("spark.sql.catalog.branchflow.warehouse", {_text(warehouse)})
spark.conf.set("spark.sql.catalog.branchflow.token", os.environ["{TOKEN_VARIABLE}"])
rows = spark.table({_text(f"branchflow.`{namespace}`.`{table}`")})"""


def _trino(uri: str, warehouse: str, namespace: str, table: str) -> str:
    return f"""/* In etc/catalog/branchflow.properties:
connector.name=iceberg
iceberg.catalog.type=rest
iceberg.rest-catalog.uri={uri.replace("*", "%2A")}
iceberg.rest-catalog.warehouse={warehouse}
iceberg.rest-catalog.security=OAUTH2
iceberg.rest-catalog.oauth2.token=${{ENV:{TOKEN_VARIABLE}}}
*/
select * from branchflow.{quoted(namespace)}.{quoted(table)}"""


def store_settings(endpoint: str, region: str) -> dict[str, str]:
    """Where a reader finds the files of a warehouse in a store. It brings credentials of its own."""
    other = {"s3.endpoint": endpoint, "s3.path-style-access": "true"}
    return {"s3.region": region, "client.region": region} | (
        {} if endpoint.endswith(".amazonaws.com") else other
    )
