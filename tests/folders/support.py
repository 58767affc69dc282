from dataclasses import dataclass
from pathlib import Path

LARGE, TOTAL = "transformations/large.sql", "transformations/total.sql"


@dataclass(frozen=True)
class Folder:
    root: Path

    def __fspath__(self):
        return str(self.root)

    def __getitem__(self, path):
        return (self.root / path).read_bytes().decode()

    def __setitem__(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def __delitem__(self, path):
        (self.root / path).unlink()

    def update(self, files):
        for path, text in files.items():
            self[path] = text

    def files(self):
        paths = (each for each in self.root.rglob("*") if each.is_file() and ".git" not in each.parts)
        return {each.relative_to(self.root).as_posix(): each.read_bytes() for each in paths}


def changed(applied):
    return {f"{each.action} {each.name}" for each in applied.changes}
