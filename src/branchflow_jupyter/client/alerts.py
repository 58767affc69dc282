"""A branch's alerts."""

from collections.abc import Iterable

from ..api.alerts import AddAlert, AlertInfo, ListAlerts, RemoveAlert, TryAlert
from ..model.options import several
from .handle import OnBranch


class AlertVerbs(OnBranch):
    def add_alert(self, url: str, *, on: Iterable[str] = "failure", link: str | None = None) -> AlertInfo:
        """Send to `url` on failure, warning, request or decision. `link` is JupyterLab's address."""
        return self.link.call(AddAlert(self.ref, url, several(on), link))

    def alerts(self) -> tuple[AlertInfo, ...]:
        return self.link.call(ListAlerts(self.ref))

    def test_alert(self, id: int) -> AlertInfo:
        """Send a message now, and raise if it cannot be sent."""
        return self.link.call(TryAlert(self.ref, id))

    def remove_alert(self, id: int) -> None:
        self.link.call(RemoveAlert(self.ref, id))
