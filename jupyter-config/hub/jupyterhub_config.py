"""Runs Branchflow as a JupyterHub service. Load this at the end of your Hub's configuration, or copy it there.

It needs the `hub` extra and bubblewrap. `docs/teams.md` says what the service can be trusted with.
"""

import os
import sys

import jupyterhub
from traitlets.config.loader import LazyConfigValue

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

ACCESS = "access:services!service=branchflow"
# Both users and their servers' tokens need the scope. To let only some in, take `user` out of this, and give the
# scope to a group in a role of your own.
ROLES = {"user": ["self"], "server": ["users:activity!user", "access:servers!server"]}
# Defining `user` would switch off the Hub's `extra_user_scopes`, so where there are those, the scope goes there.
EXTRA = "user" in ROLES and jupyterhub.version_info >= (6,)


class RolesWithAccess(LazyConfigValue):
    """The Hub refuses a role that is defined twice, and this file cannot see the roles of the one that loads it."""

    def get_value(self, initial):
        roles = [dict(role) for role in super().get_value(initial)]
        for name, defaults in ROLES.items():
            role = next((each for each in roles if each["name"] == name), {})
            if name == "user" and EXTRA and "scopes" not in role:
                continue
            if not role:
                roles.append(role)
            role.update(name=name, scopes=list(dict.fromkeys([*role.get("scopes", defaults), ACCESS])))
        return roles


c.JupyterHub.load_roles = RolesWithAccess().merge_into(c.JupyterHub.load_roles)
if EXTRA:
    extra = LazyConfigValue()
    extra.add(ACCESS)
    extra.append(ACCESS)  # The Hub's own may be a set or a list.
    c.JupyterHub.extra_user_scopes = extra.merge_into(c.JupyterHub.extra_user_scopes)

# Where servers on other machines are spawned, use the Hub's public address in place of URL.
c.Spawner.environment.update({"BRANCHFLOW_URL": f"{URL}/services/branchflow"})
