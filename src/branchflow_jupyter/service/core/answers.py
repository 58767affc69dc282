"""What workers lately made of rows, so that a screen which asks again after every event costs no second reading."""

import threading
from collections import OrderedDict

_KEPT = 500


class Answers:
    """Each is kept under a digest of all that it follows from, and holds counts and tokens or an error, never rows."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: OrderedDict[str, object] = OrderedDict()

    def keep(self, key: str, answer: object) -> None:
        with self._lock:
            self._answers[key] = answer
            self._answers.move_to_end(key)
            if len(self._answers) > _KEPT:
                self._answers.popitem(last=False)

    def find(self, key: str) -> object:
        with self._lock:
            return self._answers.get(key)

    def clear(self) -> None:
        with self._lock:
            self._answers.clear()
