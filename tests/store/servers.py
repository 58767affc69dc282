"""A real S3 server on loopback, and a relay before it that counts requests and spoils those that it is told to."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.moving import claim_warehouse, move_warehouse

from ..support import AWS, eventually

BUCKET = "lake"
_PORTS = ("master.port", "volume.port", "filer.port", "s3.port")


def _low_ports(count):
    while True:
        first = secrets.choice(range(10_000, 32_000, count))
        with suppress(OSError), ExitStack() as held:
            for port in (ports := range(first, first + count)):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return ports


class Store:
    """SeaweedFS, which keeps its files when it is stopped."""

    def __init__(self, folder):
        self.folder, self.process = folder, None
        # Programs that ask for any port get higher ones, so these stay free while it starts or is stopped.
        names = [*_PORTS, *(f"{name}.grpc" for name in _PORTS)]
        self.ports = dict(zip(names, _low_ports(len(names)), strict=True))
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        keys = {"accessKey": AWS["AWS_ACCESS_KEY_ID"], "secretKey": AWS["AWS_SECRET_ACCESS_KEY"]}
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.s3 = botocore.session.Session().create_client(
            "s3",
            AWS["AWS_REGION"],
            endpoint_url=self.endpoint,
            aws_access_key_id=keys["accessKey"],
            aws_secret_access_key=keys["secretKey"],
            config=Config(retries={"total_max_attempts": 1}, request_checksum_calculation="when_required"),
        )

    def start(self):
        program = shutil.which("weed")
        assert program, "SeaweedFS is not on the PATH. `scripts/test` installs it."
        options = {
            **self.ports,
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 50,
            "volume.minFreeSpace": 0,
            "filer.localSocket": self.folder / "filer.sock",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.ip.bind": "127.0.0.1",
            "s3.port.iceberg": 0,
            "s3.config": self.folder / "s3.json",
        }
        with (self.folder / "output.log").open("a") as log:
            self.process = subprocess.Popen(
                [program, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())],
                cwd=self.folder,
                env={name: value for name, value in os.environ.items() if not name.startswith("AWS_")},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        eventually(self._takes_a_file, 120)

    def _takes_a_file(self):
        assert self.process.poll() is None, (self.folder / "output.log").read_text()[-3000:]
        with suppress(BotoCoreError, ClientError):
            if not self.s3.list_buckets()["Buckets"]:
                self.s3.create_bucket(Bucket=BUCKET)
            return self.s3.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def keys(self, uri):
        """With their sizes, relative to `uri`."""
        bucket, _, prefix = f"{uri}/".removeprefix("s3://").partition("/")
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return {x["Key"].removeprefix(prefix): x["Size"] for page in pages for x in page.get("Contents", ())}


@contextmanager
def running_store(folder):
    store = Store(folder)
    try:
        store.start()
        yield store
    finally:
        store.stop()


def new_uri():
    return f"s3://{BUCKET}/tests/{secrets.token_hex(4)}"


def move(home, place):
    with closing(Project(home)) as project:
        return move_warehouse(project, str(place), "ann")


def start_in_store(home):
    """A new project, also where a server is watching, which would open it and so stop a move."""
    move(beside := home.with_name(secrets.token_hex(4)), new_uri())

    def in_place():
        shutil.rmtree(home, ignore_errors=True)
        with suppress(OSError):
            return beside.rename(home)

    with closing(Project(eventually(in_place))) as project:
        claim_warehouse(project, "ann")


class Relay(ThreadingHTTPServer):
    """`fault` is called with each request's kind and path. It gives None, a status, "drop" or "halve"."""

    daemon_threads = True

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), _Relaying)
        self.port, self.endpoint = store.ports["s3.port"], f"http://127.0.0.1:{self.server_port}"
        self.fault, self.seen = lambda kind, path: None, []

    def handle_error(self, request, client_address):
        """Clients hang up."""

    @contextmanager
    def counting(self):
        counts, first = Counter(), len(self.seen)
        yield counts
        counts.update(kind for kind, _ in self.seen[first:])


class _Relaying(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _relay(self):
        body, place = self._body(), urlsplit(self.path)
        query = parse_qs(place.query, keep_blank_values=True)
        kind = "LIST" if "prefix" in query else "DELETE" if "delete" in query else self.command
        self.server.seen.append((kind, place.path))
        fault = self.server.fault(kind, place.path)
        self.close_connection = fault in ("drop", "halve")
        if isinstance(fault, int):
            code = {403: "AccessDenied", 503: "SlowDown"}[fault]
            self._answer(fault, [], f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())
        elif fault != "drop":
            with closing(HTTPConnection("127.0.0.1", self.server.port)) as store:
                headers = {name: value for name, value in self.headers.items() if name.lower() != "expect"}
                store.request(self.command, self.path, body, headers)
                answer = store.getresponse()
                self._answer(answer.status, answer.getheaders(), answer.read(), halved=fault == "halve")

    def _body(self):
        """As it was sent, chunks and all."""
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parts = []
        while size := int((line := self.rfile.readline()).partition(b";")[0], 16):
            parts += [line, self.rfile.read(size + 2)]
        return b"".join([*parts, line, self.rfile.readline()])

    def _answer(self, status, headers, body, *, halved=False):
        self.send_response_only(status)
        kept = {name.title(): value for name, value in headers if name.lower() != "transfer-encoding"}
        for name, value in ({"Content-Length": len(body)} | kept).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if halved else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _relay

    def log_message(self, *_):
        pass


@contextmanager
def relay_to(store):
    with Relay(store) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
