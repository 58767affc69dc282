"""Keeps a step that is under test from the network. It guards against accidents: a team's sandbox is the wall."""

import socket
import sys
from typing import Any

from ..model.errors import Refused

_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")


def go_offline() -> None:
    """For the rest of this process's life."""
    sys.addaudithook(_refuse_the_network)


def _refuse_the_network(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _LOOKUPS or (event in _SENDS and arguments[0].family in (socket.AF_INET, socket.AF_INET6)):
        raise Refused(
            "The step used the network, which a test may not.",
            "Fetch or send in a step of its own, and test the rest.",
        )
