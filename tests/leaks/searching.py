"""Looks for marker values in files."""

import subprocess

import pyarrow.parquet as pq


def holding(folder, *markers):
    """The files whose bytes have a marker. Another process reads them: closing one here would release its locks."""
    patterns = [word for marker in markers for word in ("-e", marker)]
    found = subprocess.run(["grep", "-rlaiF", *patterns, folder], capture_output=True, text=True)
    assert found.returncode in (0, 1), found.stderr
    return sorted(line.removeprefix(f"{folder}/") for line in found.stdout.splitlines())


def outside_data_files(paths):
    return [path for path in paths if not path.endswith(".parquet")]


def in_database(home, *markers):
    """Its free pages and its log included."""
    return [path for path in holding(home, *markers) if path.startswith("state.db")]


def stored_values(home):
    """All that the data files hold, which are compressed."""
    return str([pq.ParquetFile(path).read().to_pylist() for path in home.rglob("*.parquet")])
