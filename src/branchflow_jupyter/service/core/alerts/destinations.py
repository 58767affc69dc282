"""The one place that uses Apprise. No error or log record that leaves it holds any of a URL but its host."""

import logging
import re
import smtplib
import socket
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from apprise import AppriseAsset
from apprise.plugins import N_MGR, url_to_dict
from apprise.plugins.workflows import NotifyWorkflows

from ....model import limits
from ....model.alert_places import place_of
from ....model.alert_texts import Letter
from ....model.errors import BranchflowError, Invalid, Unavailable

_KINDS = {
    "mailto": "email",
    "slack": "Slack",
    "workflow": "Teams",
    "json": "webhook",
    "form": "webhook",
    "xml": "webhook",
}
"""Of Apprise's services, those whose markup and whose hosts are known here. Some others act on this machine."""
_OPTIONS = {
    "email": {"to", "cc", "bcc", "from", "name", "reply", "smtp", "mode"},
    "Slack": {"to", "token", "mode"},
    "Teams": {
        "id",
        "workflow",
        "sig",
        "signature",
        "api-version",
        "ver",
        "sp",
        "sv",
        "pa",
        "route",
        "tenantid",
    },
    "webhook": {"method"},
}
"""Others name files, follow redirects or turn text into markup."""
_COMMON_OPTIONS = {"user", "pass", "password", "port", "verify", "cto", "rto"}
_EXAMPLES = (
    "Give one such as mailtos://USER:PASSWORD@example.com?to=ann@example.com, or a webhook's https:// URL."
)
_PATIENCE_SECONDS = 10.0
_LONGEST_PATIENCE_SECONDS = 60.0
_REASONS: tuple[tuple[type[BaseException], str], ...] = (
    (ConnectionRefusedError, "The server refused the connection."),
    (TimeoutError, "The server did not answer in time."),
    (socket.gaierror, "The server's name was not found."),
    (ssl.SSLCertVerificationError, "The server's certificate is not trusted."),
    (ssl.SSLError, "No secure connection could be made."),
    (smtplib.SMTPNotSupportedError, "The server offers no encryption, or no signing in."),
    (smtplib.SMTPAuthenticationError, "The server refused the user or the password."),
    (smtplib.SMTPServerDisconnected, "The server dropped the connection."),
    (ConnectionError, "The server dropped the connection."),
)

_heard: ContextVar[list[str] | None] = ContextVar("heard", default=None)


def _overhear(record: logging.LogRecord) -> bool:
    """Apprise says why it failed only in its log, from inside the `except`. Its own words may quote the URL."""
    if (heard := _heard.get()) is None:
        return True
    if record.levelno >= logging.WARNING:
        errors, error = [], sys.exception()
        while error is not None and error not in errors:
            errors.append(error)
            error = error.__cause__ or error.__context__
        heard += (reason for kind, reason in _REASONS if any(isinstance(each, kind) for each in errors))
        if status := re.search(r"error=(\d{3})\.$", record.getMessage()):
            heard.append(f"The server answered with status {status[1]}.")
    return False


for _name in ("apprise", "urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_name).addFilter(_overhear)


@contextmanager
def _unlogged() -> Iterator[list[str]]:
    heard: list[str] = []
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)


class _Teams(NotifyWorkflows):
    """Apprise's own card is read as Markdown and for mentions. A `TextRun` is neither."""

    letter: Letter

    def gen_payload(self, *_: Any, **__: Any) -> dict[str, Any]:
        runs = [
            {"text": self.letter.title, "weight": "Bolder"},
            *({"text": each} for each in self.letter.lines),
        ]
        card = {
            "type": "AdaptiveCard",
            "version": self.adaptive_card_version,
            "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", **run}]} for run in runs],
            "actions": [{"type": "Action.OpenUrl", "title": "Open in JupyterLab", "url": self.letter.link}],
        }
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        return {"type": "message", "attachments": [attachment]}


@dataclass(frozen=True, repr=False)
class Destination:
    kind: str
    server: str
    """As `model.alert_places` spells it."""
    recipients: tuple[str, ...]
    _service: Any

    @property
    def places(self) -> tuple[str, ...]:
        return self.server, *(each.lower() for each in self.recipients if self.kind == "email")

    @property
    def shown(self) -> str:
        if self.kind == "email":
            return f"email to {', '.join(self.recipients)}"
        return f"{self.kind} at {self.server.partition('/')[0]}"

    def send(self, letter: Letter, recipient: str) -> None:
        service, text = self._service, letter.text
        if self.kind == "email":
            service.targets, service.cc, service.bcc = [(False, recipient)], set(), set()
        elif self.kind == "Teams":
            service.letter = letter
        elif self.kind == "Slack":
            service.channels = [recipient or None]
            # Apprise escapes `<!channel>`. Slack can also find mentions that have no brackets.
            text = re.sub(r"@(?=channel|here|everyone|group)", "@\N{ZERO WIDTH SPACE}", text, flags=re.I)
        with _unlogged() as heard:
            try:
                form = "markdown" if self.kind == "Teams" else "text"
                sent = service.notify(
                    body=text, title=letter.title, notify_type=letter.tone, body_format=form
                )
            except Exception:
                sent = False
        if not sent:
            reason = heard[0] if heard else "The server did not accept it."
            raise Unavailable(f"{reason} It was for {recipient}." if recipient else reason)


def destination_of(url: str) -> Destination:
    """Reads a URL, and contacts nobody."""
    if len(url) > limits.ALERT_URL_CHARACTERS or not url.isprintable():
        raise Invalid(f"An alert's URL is one line of at most {limits.ALERT_URL_CHARACTERS:,} characters.")
    with _unlogged():
        try:
            return _described(*_service_of(url))
        except BranchflowError:
            raise
        except Exception:
            pass  # Raised from here, the error would keep Apprise's, which may quote the URL.
    raise Invalid("The URL lacks a part that its service needs, or has one that is wrong.", _EXAMPLES)


def _service_of(url: str) -> tuple[str, Any]:
    settings, path = url_to_dict(url), None
    if not settings and re.match(r"https?://", url, re.I):
        parts = urlsplit(url)
        settings = url_to_dict(f"json{parts.scheme[4:]}://{parts.netloc}")
        path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    if not settings:
        raise Invalid("That is not a URL to which an alert can be sent.", _EXAMPLES)
    if (kind := _KINDS.get(settings["schema"].removesuffix("s"))) is None:
        raise Invalid(
            f"Alerts go by email, Slack, Teams or webhook, and not by {settings['schema']}.", _EXAMPLES
        )
    known = _OPTIONS[kind] | _COMMON_OPTIONS
    # A key with one of these signs adds a header, a parameter or a field.
    extras = ("+", " ", "-", ":") if kind == "webhook" else ()
    if any(key and key.lower() not in known and not key.startswith(extras) for key in settings["qsd"]):
        raise Invalid(
            f"The URL has an option that alerts by {kind} do not take.",
            f"They take {', '.join(sorted(known))}. In a password, write ? as %3F and & as %26.",
        )
    asset = AppriseAsset(app_id="Branchflow", http_redirects=False, image_url_mask="", image_url_logo="")
    service = (_Teams if kind == "Teams" else N_MGR[settings["schema"]])(**settings, asset=asset)
    service.fullpath = path or service.fullpath
    for option, name in (("cto", "socket_connect_timeout"), ("rto", "socket_read_timeout")):
        seconds = getattr(service, name) if option in settings else _PATIENCE_SECONDS
        setattr(service, name, min(seconds, _LONGEST_PATIENCE_SECONDS))
    return kind, service


def _described(kind: str, service: Any) -> Destination:
    """By what Apprise has made of the URL, since options such as `smtp=` change where it goes."""
    recipients = [""]
    if kind == "email":
        server = place_of(service.smtp_host, service.port)
        recipients = [*(address for _, address in service.targets), *sorted(service.cc | service.bcc)]
        if service.invalid_targets or not all(
            re.fullmatch(r"[\w.+'=-]+@[\w.-]+", each) for each in recipients
        ):
            raise Invalid("One of the URL's recipients is no email address.", _EXAMPLES)
    elif kind == "Slack":
        workspace = service.token_a or next(iter(service.workflow_path), "")
        host = "hooks.slack-gov.com" if "gov" in service.mode else "hooks.slack.com"
        server = "slack.com" if service.access_token else f"{host}/{workspace.lower()}"
        recipients = [each or "" for each in service.channels]
    else:
        server = place_of(service.host, service.port)
    if len(recipients) > limits.RECIPIENTS:
        raise Invalid(f"An alert has at most {limits.RECIPIENTS} recipients.", "Send it to a list.")
    return Destination(kind, server, tuple(dict.fromkeys(recipients)), service)
