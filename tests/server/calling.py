"""Calls a real server, and runs cells in the kernels that it starts."""

import http.client
import json
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from jupyter_client import BlockingKernelClient

TOKEN = {"Authorization": "token secret"}


def send(server, path, body="{}", headers=TOKEN, method="POST"):
    url = urlsplit(server.url)
    with closing(http.client.HTTPConnection(url.hostname, url.port)) as connection:
        connection.request(method, url.path + path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


@contextmanager
def kernel(server, headers=TOKEN, start="%load_ext branchflow_jupyter\n%whoami --as ann"):
    """A kernel that the server started, as a function from a cell to what it prints."""
    kernel_id = json.loads(send(server, "api/kernels", headers=headers)[1])["id"]
    client = BlockingKernelClient(
        connection_file=str(server.home.parents[1] / "runtime" / f"kernel-{kernel_id}.json")
    )
    client.load_connection_file()
    client.start_channels()

    def run(cell):
        printed = []
        reply = client.execute_interactive(
            cell, output_hook=lambda m: printed.append(m["content"].get("text", ""))
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(printed).strip()

    try:
        client.wait_for_ready(60)
        run(start)
        yield run
    finally:
        client.stop_channels()
        send(server, f"api/kernels/{kernel_id}", None, headers, "DELETE")
