"""Stands between a client and a server on loopback, and fails as a network does."""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field


@dataclass
class Fault:
    """What happens to the first `times` connections whose client says `after`, once `passing` bytes have come back."""

    after: bytes
    passing: int = 0
    hangs: bool = False
    times: int = 1
    struck: threading.Event = field(default_factory=threading.Event)


class Relay:
    def __init__(self, port):
        self._upstream = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.port = self._listener.getsockname()[1]
        self.fault = None
        self.silent = False
        """Whether it accepts connections and says nothing."""

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """From then on, connections are refused."""
        _cut(self._listener, *self._sockets)

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                self._sockets.append(client)
                if not self.silent:
                    self._sockets.append(server := socket.create_connection(("127.0.0.1", self._upstream)))
                    armed = []
                    for pump in (self._to_server, self._to_client):
                        threading.Thread(target=pump, args=(client, server, armed), daemon=True).start()

    def _to_server(self, client, server, armed):
        with suppress(OSError):
            while data := client.recv(65536):
                if not armed and (fault := self.fault) and fault.times and fault.after in data:
                    fault.times -= 1
                    armed.append(fault)
                server.sendall(data)
        _cut(client, server)

    def _to_client(self, client, server, armed):
        passed = 0
        with suppress(OSError):
            while data := server.recv(65536):
                if armed and (passed := passed + len(data)) > armed[0].passing:
                    client.sendall(data[: len(data) - passed + armed[0].passing])
                    armed[0].struck.set()
                    if armed[0].hangs:
                        return
                    break
                client.sendall(data)
        _cut(client, server)


def _cut(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
