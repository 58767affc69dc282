"""Starts a worker under another interpreter, in which Branchflow need not be installed. It is run as a script.

Its first argument is JSON: the host's version of Python, and the host's `sys.path`. With no other, it prints
the versions of the packages that a worker would get.
"""

import importlib.metadata
import importlib.util
import json
import runpy
import sys
from pathlib import Path


def main() -> None:
    host = json.loads(sys.argv.pop(1))
    # Whatever the guest lacks it borrows, but compiled packages only work under the version they were built for.
    if host["version"] == [sys.implementation.name, *sys.version_info[:2]]:
        sys.path += [entry for entry in host["path"] if entry not in sys.path]
    if len(sys.argv) == 1:
        found = [
            (each.name.lower(), each.version) for each in importlib.metadata.distributions() if each.name
        ]
        print(json.dumps({"python": sys.version.split()[0], "packages": dict(reversed(found))}))
        return
    package = Path(__file__).parents[1]
    spec = importlib.util.spec_from_file_location(package.name, package / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[package.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[package.name])
    runpy.run_module(f"{package.name}.worker", run_name="__main__")


if __name__ == "__main__":
    main()
