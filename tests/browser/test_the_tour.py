from playwright.sync_api import expect

from .lab import Lab
from .server import REPOSITORY


def test_the_tour_runs_from_top_to_bottom(lab: Lab) -> None:
    tour = lab.open_copy(REPOSITORY / "notebooks" / "01-tour.ipynb")

    tour.run()

    ours = tour.outputs.locator(".bf-Output")
    expect(ours.filter(has=lab.page.locator(".bf-Run[data-status=succeeded]")).first).to_be_visible()
    expect(ours.locator(".bf-Grid tbody th").first).to_be_visible()
    expect(ours.filter(has_not=lab.page.locator(".bf-View"))).to_have_count(0)
    expect(ours.locator("[aria-busy=true], [role=alert], .bf-Run[data-status=running]")).to_have_count(0)
