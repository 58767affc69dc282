"""Branch, run, review and merge data pipelines without leaving JupyterLab."""

from typing import TYPE_CHECKING, Any

from .model.errors import BranchflowError, Invalid, NotFound, Refused, RunFailed, Unavailable
from .model.files import FileOptions

if TYPE_CHECKING:
    from .client import connect, try_folder

__all__ = [
    "BranchflowError",
    "FileOptions",
    "Invalid",
    "NotFound",
    "Refused",
    "RunFailed",
    "Unavailable",
    "connect",
    "try_folder",
]

# Everything below imports on use: workers, the server and kernels each need a different part of the package.


def __getattr__(name: str) -> Any:
    if name in ("connect", "try_folder"):
        from . import client

        return getattr(client, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_ipython_extension(shell: Any) -> None:
    from .magics import load

    load(shell)


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from .server.extension import BranchflowExtension

    return [{"module": "branchflow_jupyter.server.extension", "app": BranchflowExtension}]
