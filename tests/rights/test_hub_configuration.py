from pathlib import Path

import pytest
from jupyterhub.app import JupyterHub
from traitlets.config.loader import PyFileConfigLoader

SHIPPED = Path(__file__).parents[2] / "jupyter-config" / "hub" / "jupyterhub_config.py"
ACCESS = "access:services!service=branchflow"
OWN = [
    {"name": "user", "scopes": ["self", "list:users"]},
    {"name": "server", "scopes": ["inherit"]},
    {"name": "helper", "scopes": ["admin-ui"]},
]
LOADS = f"load_subconfig({str(SHIPPED)!r})"


def hub_with(folder, *lines):
    (path := folder / "hub.py").write_text("\n".join(lines))
    return JupyterHub(config=PyFileConfigLoader(str(path)).load_config())


@pytest.mark.parametrize(
    "lines",
    [
        (f"c.JupyterHub.load_roles = {OWN}", LOADS),
        (f"c.JupyterHub.load_roles.extend({OWN})", LOADS),
        (LOADS, f"c.JupyterHub.load_roles.extend({OWN})"),
        (f"c.JupyterHub.load_roles = {OWN}", SHIPPED.read_text()),
    ],
    ids=["set", "extended", "extended later", "copied"],
)
def test_the_hubs_own_roles_gain_the_scope_and_lose_none(tmp_path, lines):
    roles = hub_with(tmp_path, *lines).load_roles

    assert [(each["name"], each["scopes"]) for each in roles] == [
        ("user", ["self", "list:users", ACCESS]),
        ("server", ["inherit", ACCESS]),
        ("helper", ["admin-ui"]),
    ]


@pytest.mark.parametrize("own", ["= {'list:users'}", "= ['list:users']", ".add('list:users')"])
def test_the_hubs_extra_scopes_stay_in_force(tmp_path, own):
    hub = hub_with(tmp_path, f"c.JupyterHub.extra_user_scopes{own}", LOADS)

    assert hub.extra_user_scopes == {"list:users", ACCESS}
    assert [each["name"] for each in hub.load_roles] == ["server"]
