"""A worker process: takes jobs one at a time. Its arguments are modules to import while it waits for the first."""

import faulthandler
import importlib
import sys
from collections.abc import Sequence

from . import protocol
from .answering import answer
from .channel import Channel

_IDLE_SECONDS = 0.25


def main(when_idle: Sequence[str] = ()) -> None:
    """`when_idle` are modules that a job may not need, so only a worker with time to spare imports them."""
    channel = Channel()
    faulthandler.enable()
    _preload(sys.argv[1:])
    del sys.argv[1:]
    if when_idle and not channel.hears_within(_IDLE_SECONDS):
        _preload(when_idle)
    while True:
        if isinstance(message := channel.receive(), protocol.Preload):
            _preload([message.module])
        else:
            channel.finish(answer(message, channel))


def _preload(modules: Sequence[str]) -> None:
    for module in modules:
        importlib.import_module(module)


if __name__ == "__main__":
    main()
