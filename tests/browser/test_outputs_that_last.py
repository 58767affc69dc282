from playwright.sync_api import expect

from .lab import Lab, Notebook


def assert_static(notebook: Notebook) -> None:
    expect(notebook.output(2).locator(".jp-RenderedHTMLCommon")).to_contain_text("succeeded")
    expect(notebook.output(3).locator(".jp-RenderedHTMLCommon table")).to_contain_text("row 3")
    expect(notebook.outputs.locator(".bf-View")).to_have_count(0)
    expect(notebook.outputs.filter(has_text="widget")).to_have_count(0)


def assert_live(notebook: Notebook) -> None:
    expect(notebook.output(2).locator(".bf-Run")).to_contain_text("succeeded")
    notebook.output(3).get_by_role("button", name="Last page").click()
    expect(notebook.output(3)).to_contain_text("row 24")


def test_outputs_are_live_while_the_kernel_lives_and_readable_after(lab: Lab) -> None:
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create lasting",
        "%%transform lines\nselect 'row ' || n as line from range(25) numbers(n)",
        "%run_transform lines",
        "%dataset show lines",
    )
    notebook.run()
    notebook.save()

    notebook.reload()
    assert_live(notebook)

    notebook.restart_kernel()
    assert_static(notebook)

    notebook.reload()
    assert_static(notebook)

    notebook.run()
    assert_live(notebook)
