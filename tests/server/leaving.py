"""A caller that starts a query which never ends, and goes away."""

import http.client
import json
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psutil

from branchflow_jupyter.api.rows import Query

from ..support import eventually

ENDLESS = "from range(1_000_000_000_000_000) where hash(range) % 100 = 0"


@contextmanager
def calling(url, route, arguments, token="secret"):
    """The connection of a call that has been sent. Leaving the block hangs up."""
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.hostname, parts.port)) as connection:
        path = f"{parts.path.rstrip('/')}/branchflow/api/{route}"
        connection.request("POST", path, json.dumps(arguments), {"Authorization": f"token {token}"})
        yield connection


def querying(url, token="secret"):
    return calling(url, Query.route, {"on": {"dataflow": "shop", "branch": "main"}, "sql": ENDLESS}, token)


def leftovers(home):
    return sorted((home / "scratch").glob("*/*"))


def worker_writing_in(home, ancestor):
    """Waits for a process below `ancestor` to have a file open in the project's scratch folder."""

    def writes(process):
        try:
            paths = [file.path for file in process.open_files()]
        except psutil.Error:
            return False
        return any(path.startswith(str(home / "scratch")) and not path.endswith(".lock") for path in paths)

    return eventually(lambda: next(filter(writes, psutil.Process(ancestor).children(recursive=True)), None))
