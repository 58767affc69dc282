"""Settings from the environment."""

import getpass
import os

HOME_FOLDER = ".branchflow"


def default_user() -> str:
    return os.environ.get("BRANCHFLOW_USER") or getpass.getuser()
