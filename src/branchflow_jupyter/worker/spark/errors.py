"""Spark's failures, cut to what their reader can act on."""

import re
import traceback

from ...model.errors import BranchflowError, Invalid, Unavailable
from ...model.masking import cut
from ..store import is_in_store, undecodable

_SAME_PYTHON = (
    "Give every worker the driver's versions of Python, pyarrow, pandas, DuckDB and fsspec, "
    "and name that interpreter with `--conf spark.pyspark.python=PATH`."
)
_OF_THE_CLUSTER = {
    r"Cannot run program.*|.*PYTHON_VERSION_MISMATCH.*|ModuleNotFoundError.*|An executor has DuckDB.*": _SAME_PYTHON,
    r"java\.lang\.OutOfMemoryError.*|.*UNABLE_TO_ACQUIRE_MEMORY.*": (
        "Give it more with `%cluster edit NAME --memory 8GB`."
    ),
    r".*(?:RETRIES_EXCEEDED|StatusCode\.UNAVAILABLE|Master removed our|stopped SparkContext).*": (
        "Check that the cluster is up, and run it again."
    ),
}


def is_sparks(error: BaseException) -> bool:
    return type(error).__module__.startswith(("pyspark.", "py4j.", "grpc")) or lost_the_jvm(error)


def lost_the_jvm(error: BaseException) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    broken = isinstance(error, ConnectionError) or type(error).__name__ in ("Py4JError", "Py4JNetworkError")
    return broken and "does not exist" not in str(error) and any("py4j" in each.filename for each in frames)


def first_lines(text: str) -> str:
    """Without the plan, the query and the JVM's stack, none of which the author wrote."""
    text = re.split(r"\n\n|\n\s+at |\n==| SQLSTATE|;\n|\nJVM stacktrace", text.strip())[0]
    text = re.sub(r" (?:Use |If necessary set )[^.]*(?:try_|spark\.sql\.ansi).*", "", text, flags=re.S)
    return "\n".join(cut(text, 600).splitlines()[:4])


def summary(error: BaseException) -> str:
    text = str(error)
    if "Traceback (most recent call last)" in text:
        raised = re.findall(r"^[\w.]+(?:Error|Exception)\b.*", text.rpartition("Traceback (most")[2], re.M)
        text = raised[0].removeprefix("RuntimeError: ") if raised else text
    return re.sub(r"^.*\[USER_RAISED_EXCEPTION\] (?:[\w ]+ Error: )?", "", first_lines(text), flags=re.S)


def unreachable_warehouse(folder: str, where: str, reason: str) -> Unavailable:
    return Unavailable(
        f"Spark's executors read and write the warehouse themselves, and {where} cannot use {folder}: {reason}.",
        "Check the store, and that every machine of the cluster has credentials for it. Then try again."
        if is_in_store(folder)
        else "Mount that folder at the same path, writable, on every machine of the cluster, or move the warehouse.",
    ).quoting_nothing()


def cluster_failure(error: BaseException, warehouse: str) -> BranchflowError | None:
    """The failure, if it is the cluster's and not the code's."""
    if lost_the_jvm(error):
        return Unavailable(
            "Spark's driver stopped, most likely for running out of memory.",
            "Run it again, or give it more with `%cluster edit NAME --conf spark.driver.memory=4g`.",
        ).quoting_nothing()
    text = str(error)
    if found := re.search(r"A request to the warehouse .*? failed: (.*)", text):
        return unreachable_warehouse(warehouse, "one of them", found[1].rstrip("."))
    if found := re.search(r"(s3://\S+) cannot be decoded", text):
        return undecodable(found[1])
    if re.search(r"FILE_NOT_EXIST|PATH_NOT_FOUND", text) and warehouse in text:
        return unreachable_warehouse(warehouse, "one of them", "a file is missing there")
    if "URISyntaxException" in text and ":" in warehouse and not is_in_store(warehouse):
        return Unavailable(
            f"Spark cannot read files under {warehouse}, because of the colon in that path.",
            "Move the project to a folder whose path has none.",
        )
    for pattern, hint in _OF_THE_CLUSTER.items():
        if found := re.search(pattern, text):
            return Unavailable(
                f"The Spark cluster failed: {first_lines(found[0])}", hint, "The Spark cluster failed."
            )
    return None


def explained(error: BaseException, warehouse: str) -> BranchflowError:
    return cluster_failure(error, warehouse) or Invalid(
        f"On Spark: {summary(error)}", "Correct the SQL and run it again."
    )
