from playwright.sync_api import expect

from .lab import Lab
from .views import column

# Every timeout of this kind is over before anything can load.
_NO_PATIENCE = """
AbortSignal.timeout = () => {
  const controller = new AbortController();
  queueMicrotask(() => controller.abort());
  return controller.signal;
};
"""


def test_widgets_work_when_anywidget_has_given_up_on_loading_them(lab: Lab) -> None:
    lab.page.add_init_script(_NO_PATIENCE)
    notebook = lab.new_notebook(
        "%load_ext branchflow_jupyter\n%dataflow create slowly", "%query select 1 + 1"
    )

    notebook.run()

    expect(column(notebook.output(1), 0)).to_have_text(["2"])
