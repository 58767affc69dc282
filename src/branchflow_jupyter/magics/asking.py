"""Gets a secret without its standing in a cell."""

import getpass
import os

from ..model.errors import Invalid, NotFound


def secret_from(variable: str | None, prompt: str) -> str:
    """That of the environment variable, or else what the user types."""
    if variable:
        if variable not in os.environ:
            raise NotFound(
                f"The environment has no {variable}.",
                "Set it before starting Jupyter, or leave out `--from-env`.",
            )
        return os.environ[variable]
    try:
        return getpass.getpass(f"{prompt}: ")
    except (EOFError, NotImplementedError):
        raise Invalid("There is nobody here to ask for the secret.", "Use `--from-env VAR`.") from None
