"""What a cluster is, and which settings make sense together."""

import re
from dataclasses import dataclass, field, replace

from .errors import Invalid, Refused

HIDDEN = "(hidden)"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_SIZE = re.compile(r"([0-9]{1,7}(?:\.[0-9]{1,3})?) ?([mgt])(?:i?b)?", re.IGNORECASE)
_HOST = r"(?:[A-Za-z0-9_.-]+|\[[0-9a-fA-F:]+\])"
_LOCAL = re.compile(r"local(?:\[(?:\*|[1-9][0-9]{0,3})\])?")
_STANDALONE = re.compile(rf"spark://{_HOST}:[0-9]{{1,5}}(?:,{_HOST}:[0-9]{{1,5}})*")
_CONNECT = re.compile(rf"sc://{_HOST}(?::[0-9]{{1,5}})?(?:/(?:;[^;=\s]+=[^;\s]*)*)?")
_CONF_KEY = re.compile(r"spark\.[^\s=]+")
_CREDENTIAL_KEY = re.compile(
    r"secret|passw|passphrase|pwd|token|credential|authorization|cookie|signature|\bsas\b"
    r"|(?:(?<![a-z])pass|key(?:[._-]?id)?)(?:$|[._-])",
    re.IGNORECASE,
)
_CREDENTIAL_VALUE = re.compile(
    r"://[^/\s:]*:[^/\s]+@|(?:secret|passw\w*|pwd|token|key|sig)\s*[=:]|\bbearer\s|-----BEGIN", re.IGNORECASE
)
_PUBLIC_URL_PARAMETERS = ("use_ssl", "user_id", "user_agent")
_LEAST_MEGABYTES = {"python": 64, "spark": 512}
_MOST_THREADS = 1024

PINNED_CONF = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parquet.fieldId.read.enabled": "true",
    "spark.sql.parquet.fieldId.read.ignoreMissing": "false",
    # Pruning a struct drops its field ids, and it is then read as null.
    "spark.sql.optimizer.nestedSchemaPruning.enabled": "false",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.mapKeyDedupPolicy": "EXCEPTION",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.orderByOrdinal": "true",
}
"""Equal answers on every cluster rest on these, so no cluster may change them."""


@dataclass(frozen=True)
class Cluster:
    """The settings under which steps execute. With none, it is the embedded engine."""

    python: str | None = None
    spark: str | None = field(default=None, repr=False)
    megabytes: int | None = None
    threads: int | None = None
    conf: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def connects(self) -> bool:
        return bool(self.spark and self.spark.startswith("sc://"))

    @property
    def is_local(self) -> bool:
        return bool(self.spark and _LOCAL.fullmatch(self.spark))


EMBEDDED = Cluster()
EMBEDDED_NAME = "embedded"


def needs_spark(subject: str) -> Refused:
    return Refused(
        f"{subject} uses Spark, and here it would run on a Python cluster.",
        "Choose a Spark cluster with `%cluster use NAME`, or write it with pandas, Polars or SQL. "
        "In a cell: `%cluster add NAME --spark local[4]` defines one. "
        "A request runs on the cluster of its target, which its owner chooses.",
    )


def check_cluster_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise Invalid(
            f"{name!r} cannot be a cluster's name.", "Use up to 64 letters, digits, `-`, `_` and `.`."
        )


def parse_size(text: str) -> int:
    """In megabytes."""
    if not (match := _SIZE.fullmatch(text.strip())):
        raise Invalid(f"{text!r} is not an amount of memory.", "Give it a unit, as in `512MB` or `4GB`.")
    return int(float(match[1]) * 1024 ** "mgt".index(match[2].lower()))


def size_text(megabytes: int) -> str:
    return f"{megabytes}MB" if megabytes % 1024 else f"{megabytes // 1024}GB"


def checked(cluster: Cluster) -> Cluster:
    """`cluster`, if its settings can work together."""
    least = _LEAST_MEGABYTES["spark" if cluster.spark else "python"]
    if cluster.megabytes is not None and cluster.megabytes < least:
        raise Invalid(f"{size_text(cluster.megabytes)} is too little memory.", f"Give it {least}MB or more.")
    if cluster.threads is not None and not 1 <= cluster.threads <= _MOST_THREADS:
        raise Invalid(
            f"A cluster has from 1 to {_MOST_THREADS:,} threads.", "Leave it out to use every core."
        )
    if cluster.spark:
        _check_spark(cluster, cluster.spark)
    elif cluster.conf:
        raise Invalid(
            "`--conf` holds Spark's settings, and this is a Python cluster.",
            "Give its address with `--spark URL`.",
        )
    return cluster


def _check_spark(cluster: Cluster, url: str) -> None:
    if not any(shape.fullmatch(url) for shape in (_LOCAL, _STANDALONE, _CONNECT)) or any(
        not 0 < port < 2**16 for _, port in endpoints(cluster)
    ):
        raise Invalid(
            "That is not the address of a Spark cluster.",
            "Use `local[4]`, a master such as `spark://host:7077`, or Spark Connect at `sc://host:15002`.",
        )
    if cluster.threads:
        raise Invalid(
            "`--threads` limits a Python cluster, and this is a Spark cluster.",
            "Use `--spark local[4]`, or `--conf spark.cores.max=4`.",
        )
    if cluster.connects and cluster.megabytes:
        raise Invalid("A Spark Connect server decides its own memory.", "Leave out `--memory`.")
    for key, value in cluster.conf:
        if not _CONF_KEY.fullmatch(key) or "\0" in value:
            raise Invalid(f"{key!r} is not a setting of Spark.", "Write it as `--conf spark.NAME=VALUE`.")
        if key in ("spark.master", "spark.remote"):
            raise Invalid(f"{key} is the cluster's address.", "Give it with `--spark URL`.")
        if PINNED_CONF.get(key, value) != value or key.startswith("spark.sql.legacy."):
            raise Invalid(
                f"{key} cannot be changed: SQL would no longer give the answers that it gives elsewhere.",
                "Leave it out.",
            )


def endpoints(cluster: Cluster) -> list[tuple[str, int]]:
    """The hosts and ports of which one must answer. Local Spark has none."""
    _, _, rest = (cluster.spark or "").partition("://")
    found = (re.fullmatch(rf"({_HOST})(?::(\d+))?", each) for each in rest.partition("/")[0].split(","))
    return [(match[1].strip("[]"), int(match[2] or 15002)) for match in found if match]


def is_credential(key: str, value: str) -> bool:
    return bool(_CREDENTIAL_KEY.search(key) or _CREDENTIAL_VALUE.search(value))


def _private_parameters(cluster: Cluster) -> list[tuple[str, str]]:
    """Any parameter of a Connect address that Spark does not know is sent as a header, often to authorise."""
    pairs = re.findall(r";([^;=]+)=([^;]*)", cluster.spark or "")
    return [(key, value) for key, value in pairs if key not in _PUBLIC_URL_PARAMETERS]


def credentials(cluster: Cluster) -> list[str]:
    """The values to keep out of logs and messages. One as short as `true` would blot out ordinary words."""
    values = [value for key, value in cluster.conf if is_credential(key, value)]
    values += [value for _, value in _private_parameters(cluster)]
    return [value for value in values if len(value) > len("false")]


def shown(cluster: Cluster) -> Cluster:
    """`cluster` without its credentials."""
    url = cluster.spark
    for key, value in _private_parameters(cluster):
        url = url and url.replace(f";{key}={value}", f";{key}={HIDDEN}")
    conf = tuple((key, HIDDEN if is_credential(key, value) else value) for key, value in cluster.conf)
    return replace(cluster, spark=url, conf=conf)


def hidden_settings(cluster: Cluster) -> list[str]:
    """Those whose values are not there."""
    return [key for key, value in (*_private_parameters(cluster), *cluster.conf) if value == HIDDEN]


def summary(cluster: Cluster) -> str:
    parts = (
        f"Spark at {shown(cluster).spark}" if cluster.spark else "DuckDB and Python",
        cluster.python and f"under {cluster.python}",
        cluster.megabytes and f"{size_text(cluster.megabytes)} of memory",
        cluster.threads and f"{cluster.threads} thread{'s' * (cluster.threads > 1)}",
    )
    return ", ".join(part for part in parts if part)
