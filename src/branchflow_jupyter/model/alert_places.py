"""Where alerts may go in a team, and where their links lead."""

import re
from collections.abc import Collection, Iterable
from urllib.parse import urlsplit

from .errors import Invalid, Refused, listed

DEFAULT_LAB = "http://localhost:8888/"

_HOST = r"(?:[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:.]+\])"
_PLACE = re.compile(rf"(?:\*\.)?{_HOST}(?::\d{{1,5}})?|(?:hooks\.slack(?:-gov)?\.com)/\w+|[\w.+'-]*@{_HOST}")
_USUAL_PORTS = (None, 25, 80, 443, 465, 587)


def place_of(host: str, port: int | None) -> str:
    if not re.fullmatch(_HOST, host.lower()) or not (port is None or 0 < port < 2**16):
        raise Invalid("The URL names no server that could be reached.", "Check its host and its port.")
    return host.lower() if port in _USUAL_PORTS else f"{host.lower()}:{port}"


def checked_place(text: str) -> str:
    place = text.strip().lower()
    if len(place) > 255 or not _PLACE.fullmatch(place):
        raise Invalid(
            "That is no place for alerts.",
            "Give a host, such as hooks.example.com, *.example.com or relay:2525, or recipients, as @example.com.",
        )
    host, _, port = place.rpartition(":")
    return host if port.isdecimal() and int(port) in _USUAL_PORTS else place


def _covers(allowed: str, place: str) -> bool:
    if "@" in place:
        return place == allowed or (allowed.startswith("@") and place.endswith(allowed))
    server = place.partition("/")[0]
    return allowed in (place, server) or (allowed.startswith("*.") and server.endswith(allowed[1:]))


def check_allowed(places: Iterable[str], allowed: Collection[str]) -> None:
    if barred := [place for place in places if not any(_covers(each, place) for each in allowed)]:
        raise Refused(
            f"This team's alerts may not go to {listed(place.partition('/')[0] for place in barred)}.",
            "An administrator can allow that, with `%alert allow PLACE`.",
        )


def lab_address(text: str) -> str:
    """The base URL of the JupyterLab that `text` was copied from, with no token."""
    try:
        parts = urlsplit(text.strip())
        server = parts.netloc.rpartition("@")[2]
    except ValueError:
        server = ""
    if not (server and parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:\[\]-]+", server)):
        raise Invalid("The link is not JupyterLab's address.", "Copy it from the browser, from https:// on.")
    path = re.sub(r"/lab(?:/(?:tree|workspaces)(?:/.*)?)?/?$", "", parts.path).rstrip("/")
    if len(path) > 500 or not re.fullmatch(r"[\w/.~%@+-]*", path):
        raise Invalid("The link's path is too long, or has a character that needs escaping.", "Copy it anew.")
    return f"{parts.scheme}://{server}{path}/"


def link_to(lab: str, view: str, number: int) -> str:
    """`lab/links.ts` opens it."""
    return f"{lab}lab?branchflow={view}-{number}"
