"""A branch's unit tests."""

from collections.abc import Iterable

from ..api import unit_tests as api
from ..api.changes import Saved
from ..api.transforms import CodeInfo
from ..model.options import several
from ..model.unit_tests.edits import UnitTestEdit
from .handle import OnBranch


class UnitTestVerbs(OnBranch):
    def test(self, name: str, code: str, *, on: str | None = None, overwrite: bool = False) -> Saved:
        """Save YAML with the rows that the step `on` is `given`, and those to `expect` of it."""
        return self.link.call(api.SaveTest(self.ref, name, UnitTestEdit(code, on), overwrite))

    def tests(self) -> tuple[CodeInfo, ...]:
        return self.link.call(api.ListTests(self.ref))

    def delete_test(self, name: str) -> Saved:
        return self.link.call(api.DeleteTest(self.ref, name))

    def run_tests(self, *names: str, on: str | Iterable[str] = ()) -> api.Verdicts:
        """Run those named and those of the steps `on`, or else all. A failure is in the result, and is not raised."""
        return self.link.call(api.RunTests(self.ref, names, several(on)))

    def make_test(self, step: str) -> api.Drafted:
        """Draft a test that passes, from a few real rows. It is not saved."""
        return self.link.call(api.DraftTest(self.ref, step))
