"""`pytest --nbval notebooks` compares outputs, less what `nbval.cfg` says may differ."""

from pathlib import Path


def pytest_configure(config):
    config.option.nbval_sanitize_with = str(Path(__file__).with_name("nbval.cfg"))
