"""Finds the parts of Branchflow's screens."""

from playwright.sync_api import Locator


def column(view: Locator, position: int) -> Locator:
    """The cells of a grid's column, counted from 0."""
    return view.locator(f".bf-Grid tbody td:nth-of-type({position + 1})")


def button(view: Locator, name: str) -> Locator:
    return view.get_by_role("button", name=name, exact=True)


def item(view: Locator, name: str) -> Locator:
    """An entry of a list: a change, a conflict, a column, a version or a step."""
    return view.get_by_role("listitem", name=name, exact=True)


def open_tab(view: Locator, name: str) -> Locator:
    view.get_by_role("tab", name=name).click()
    return view.get_by_role("tabpanel", name=name)


def node(view: Locator, name: str, status: str | None = None) -> Locator:
    """A node of a graph, once it has `status` if one is given."""
    return view.locator(f"[data-node='{name}']" + (f"[data-status='{status}']" if status else ""))
