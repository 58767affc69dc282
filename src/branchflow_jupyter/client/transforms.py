"""A branch's transformations, modules, macros and checks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..api import transforms as api
from ..api.changes import Saved
from ..api.lowcode import OpenSteps, StepsForm
from ..api.runs import StartRun
from ..model.check_edits import CheckEdit, as_texts
from ..model.edits import TransformationEdit
from ..model.options import several, with_options
from .handle import OnBranch
from .link import Link
from .run import Run


@dataclass(frozen=True)
class Form:
    """A low-code transformation, opened for building."""

    link: Link = field(repr=False)
    info: StepsForm


class TransformationVerbs(OnBranch):
    def transform(
        self,
        name: str,
        code: str,
        *,
        language: str = "sql",
        pure: bool = False,
        overwrite: bool = False,
        rebuild: bool = False,
        erase: bool = False,
        exempt: Iterable[str] = (),
        run: bool = True,
        **options: Any,
    ) -> Saved:
        """Save a transformation, with the options of `%%transform`. One that is left out keeps its value.

        An empty `inputs`, `types` or `feed` removes what was there, and so does None for a piece of metadata.
        With `rebuild`, its dataset is computed anew: at once or, without `run`, by its next run.
        """
        edit = with_options(TransformationEdit(code), {"language": language, "pure": pure, **options})
        saved = self.link.call(
            api.SaveTransformation(self.ref, name, edit, overwrite, rebuild, erase, several(exempt))
        )
        if rebuild and run and (step := self.transformation(name)).reason and not step.blocked:
            Run(self.link, self.link.call(StartRun(self.ref, (name,)))).wait()
        return saved

    def transformation(self, name: str) -> api.TransformationInfo:
        return self.link.call(api.GetTransformation(self.ref, name))

    def form(self, name: str) -> Form:
        return Form(self.link, self.link.call(OpenSteps(self.ref, name)))

    def transformations(self) -> tuple[api.TransformationInfo, ...]:
        return self.link.call(api.ListTransformations(self.ref))

    def delete_transformation(self, name: str) -> Saved:
        return self.link.call(api.DeleteTransformation(self.ref, name))

    def mark_safe(self, name: str, *, safe: bool = True) -> api.TransformationInfo:
        """Let an unsafe step or a writer run on this branch, until its code or a variable that it uses changes."""
        return self.link.call(api.MarkSafe(self.ref, name, safe))

    def debug_kit(self, name: str) -> api.DebugKit:
        return self.link.call(api.GetDebugKit(self.ref, name))

    def module(self, name: str, code: str, *, overwrite: bool = False) -> Saved:
        """Save shared Python, which transformations import by `name`."""
        return self.link.call(api.SaveModule(self.ref, name, code, overwrite))

    def modules(self) -> tuple[api.CodeInfo, ...]:
        return self.link.call(api.ListModules(self.ref))

    def delete_module(self, name: str) -> Saved:
        return self.link.call(api.DeleteModule(self.ref, name))

    def macro(self, name: str, code: str, *, overwrite: bool = False) -> Saved:
        """Save one `create macro` statement, which any SQL of this branch can then call."""
        return self.link.call(api.SaveMacro(self.ref, name, code, overwrite))

    def macros(self) -> tuple[api.CodeInfo, ...]:
        return self.link.call(api.ListMacros(self.ref))

    def delete_macro(self, name: str) -> Saved:
        return self.link.call(api.DeleteMacro(self.ref, name))

    def check(self, name: str = "", sql: str = "", *, overwrite: bool = False, **options: Any) -> Saved:
        """Save a query that must return no rows before the dataset `on` is published. With `warn`, it only reports.

        In place of a name and a query, give `not_null` or `unique`, or a `column` with `accepted` or `references`.
        """
        if (accepted := options.get("accepted")) is not None:
            options["accepted"] = as_texts(accepted)
        return self.link.call(api.SaveCheck(self.ref, name, with_options(CheckEdit(sql), options), overwrite))

    def checks(self) -> tuple[api.CodeInfo, ...]:
        return self.link.call(api.ListChecks(self.ref))

    def delete_check(self, name: str) -> Saved:
        return self.link.call(api.DeleteCheck(self.ref, name))
