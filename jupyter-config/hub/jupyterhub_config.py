"""Runs Branchflow as a JupyterHub service. Load this from your Hub's configuration, or copy it there.

It needs the `hub` extra and bubblewrap. `docs/teams.md` says what the service can be trusted with.
"""

import os
import sys

c = get_config()  # noqa: F821

# The project's folder, which only the service's account may be able to open.
HOME = os.environ.get("BRANCHFLOW_SERVICE_HOME", "/srv/branchflow")
# The account that the service runs as. By default it is the Hub's, which is often root.
ACCOUNT = os.environ.get("BRANCHFLOW_SERVICE_ACCOUNT")
URL = os.environ.get("BRANCHFLOW_SERVICE_URL", "http://127.0.0.1:8765")
ADMINS = os.environ.get("BRANCHFLOW_SERVICE_ADMINS", "").split()

c.JupyterHub.services.append(
    {
        "name": "branchflow",
        "url": URL,
        "display": False,
        "command": [
            sys.executable,
            "-m",
            "branchflow_jupyter.cli",
            "serve",
            "--home",
            HOME,
            *(f"--admin={name}" for name in ADMINS),
        ],
        **({"user": ACCOUNT} if ACCOUNT else {}),
    }
)

# Both users and their servers' tokens need the scope. Give it to a group in place of `user` to let only some in.
ACCESS = "access:services!service=branchflow"
c.JupyterHub.load_roles.extend(
    [
        {"name": "user", "scopes": ["self", ACCESS]},
        {"name": "server", "scopes": ["users:activity!user", "access:servers!server", ACCESS]},
    ]
)

# Where servers on other machines are spawned, use the Hub's public address in place of URL.
c.Spawner.environment.update({"BRANCHFLOW_URL": f"{URL}/services/branchflow"})
