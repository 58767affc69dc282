import os
import time

import pytest


class Drop:
    """A folder beside the project's, whose files were all finished a while ago."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def put(self, name, text, age=60):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        os.utime(path, (then := time.time() - age, then))
        return path

    def days(self, *numbers):
        """For each number, a file with that id."""
        for number in numbers:
            self.put(f"day{number}.csv", f"id,shop\n{number},a\n")


@pytest.fixture
def drop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Drop(tmp_path / "drop")


@pytest.fixture
def main(project):
    return project.create_dataflow("shop").main
