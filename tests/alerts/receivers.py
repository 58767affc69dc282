"""Real HTTP and SMTP servers on loopback, which can be made to misbehave."""

import asyncio
import email
import email.policy
import json
import socket
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.smtp import SMTP, AuthResult
from certipy import Certipy

from ..support import eventually

TOKEN = "t0ken-of-the-hook"
PASSWORD = "passw0rd-of-the-mail"


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, fault = self.server, self.server.fault
        body = self.rfile.read(10 if fault == "drops" else int(self.headers["Content-Length"]))
        hook.calls.append(self.path)
        if fault == "hangs":
            hook.released.wait()
        if fault in ("hangs", "drops"):
            return
        if not fault:
            hook.got.append(json.loads(body))
        self.send_response(fault or 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


class Hook(ThreadingHTTPServer):
    """Its `fault` is "hangs", "drops", a status or None. It refuses connections until it is opened."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Hook, bind_and_activate=False)
        self.server_bind()
        self.fault, self.got, self.calls, self.released = None, [], [], threading.Event()
        self.place = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.place}/hooks/{TOKEN}"
        self._serving = threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True)

    def secure(self, folder):
        files = Certipy(store_dir=str(folder)).create_ca("hook")["files"]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(files["cert"], files["key"])
        self.socket = context.wrap_socket(self.socket, server_side=True)
        return self

    def open(self):
        self.server_activate()
        self._serving.start()
        return self

    def __exit__(self, *_):
        self.released.set()
        if self._serving.is_alive():
            self.shutdown()
        self.server_close()

    @property
    def titles(self):
        return [each["title"] for each in self.got]

    def wait_for(self, count):
        eventually(lambda: len(self.got) >= count)
        return self.got[count - 1]


class Mailbox:
    """Its `fault` is "hangs", "drops" or None. It refuses connections until it is opened."""

    def __init__(self, listener, loop):
        self._listener, self._loop = listener, loop
        self.fault, self.got, self.unknown = None, [], set()
        self.place = f"127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"mailto://robot:{PASSWORD}@{self.place}?from=robot@example.com&to=ann@example.com"

    def open(self):
        def sign_in(_server, _session, _envelope, _mechanism, login):
            return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

        def session():
            return SMTP(self, hostname="mail", authenticator=sign_in, auth_require_tls=False, loop=self._loop)

        asyncio.run_coroutine_threadsafe(
            self._loop.create_server(session, sock=self._listener), self._loop
        ).result()
        return self

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, _session, envelope):
        if self.fault == "hangs":
            await asyncio.Event().wait()
        if self.fault == "drops":
            server.transport.abort()
        else:
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            self.got.append((*envelope.rcpt_tos, message))
        return "250 OK"

    @property
    def titles(self):
        return [message["Subject"] for _, message in self.got]


@contextmanager
def mail_server():
    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        try:
            yield Mailbox(listener, loop)
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
