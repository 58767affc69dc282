"""Modules, macros and checks."""

from functools import partial

from ...api import transforms as api
from ...api.changes import Saved
from ...model import authoring
from ...model.cells import check_cell
from ...model.check_edits import edit_of, name_for, options_set_on_check
from ...model.definitions import Definitions, Module
from ...model.errors import Refused, listed
from ...model.macros import callers_of
from ...model.names import check_identifier, check_module_name, find, spelled
from ...model.places import counting_as_in
from ...model.sql_macros import check_macro_name
from ..core.branch_views import locate
from ..core.dispatch import handles
from ..core.editing import check_not_superseded, save
from ..core.outlooks import with_warnings, with_warnings_of_callers
from ..core.project import Call


@handles
def name_shared_code(call: Call, op: api.NameSharedCode) -> str:
    with call.project.db.read() as tx:
        taken = [name for kind, name in locate(tx, op.on).definitions.by_key if kind == op.kind]
    if existing := spelled(op.name, taken):
        return existing
    checks = {"module": check_module_name, "macro": check_macro_name}
    checks.get(op.kind, partial(check_identifier, op.kind))(op.name)
    return op.name


@handles
def save_module(call: Call, op: api.SaveModule) -> Saved:
    check_module_name(op.name)
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        earlier = view.definitions.modules.get(op.name)
        with counting_as_in(op.code):
            module = authoring.analysed(
                Module(op.name, authoring.tidy(op.code), authoring.UNREAD), str, earlier
            )
        if not op.overwrite:
            check_not_superseded(view, call.user, module, earlier)
        return save(view, call.user, op.name, {("module", op.name): module}, "Save")


def _importers(definitions: Definitions, name: str) -> tuple[str, ...]:
    steps = (step.name for step in definitions.transformations.values() if name in step.analysis.imports)
    modules = (other.name for other in definitions.modules.values() if name in other.analysis.imports)
    return tuple(sorted({*steps, *modules} - {name}))


@handles
def list_modules(call: Call, op: api.ListModules) -> tuple[api.CodeInfo, ...]:
    with call.project.db.read() as tx:
        definitions = locate(tx, op.on).definitions
    return tuple(
        api.CodeInfo(name, module.code, f"%%module {name}\n{module.code}", _importers(definitions, name))
        for name, module in sorted(definitions.modules.items())
    )


@handles
def delete_module(call: Call, op: api.DeleteModule) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        name = find("module", op.name, view.definitions.modules)
        if importers := _importers(view.definitions, name):
            raise Refused(f"{name!r} is imported by {listed(importers)}.", "Change or delete those first.")
        return save(view, call.user, name, {("module", name): None}, "Delete")


@handles
def save_macro(call: Call, op: api.SaveMacro) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        earlier = view.definitions.macros.get(op.name)
        with counting_as_in(op.code):
            macro = authoring.edited_macro(op.name, op.code, earlier, view.resolve_input)
        macro = authoring.as_deployed(macro, view.main.definitions.macros.get(op.name))
        if not op.overwrite:
            check_not_superseded(view, call.user, macro, earlier)
        saved = save(view, call.user, op.name, {("macro", op.name): macro}, "Save")
    return with_warnings_of_callers(call.project, op.on, saved, macro, view.definitions)


@handles
def list_macros(call: Call, op: api.ListMacros) -> tuple[api.CodeInfo, ...]:
    with call.project.db.read() as tx:
        definitions = locate(tx, op.on).definitions
    return tuple(
        api.CodeInfo(name, macro.code, f"%%sql_macro {name}\n{macro.code}", callers_of(definitions, name))
        for name, macro in sorted(definitions.macros.items())
    )


@handles
def delete_macro(call: Call, op: api.DeleteMacro) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        name = find("macro", op.name, view.definitions.macros)
        return save(view, call.user, name, {("macro", name): None}, "Delete")


@handles
def save_check(call: Call, op: api.SaveCheck) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        name = op.name or name_for(op.edit, view.definitions.checks)
        earlier = view.definitions.checks.get(name)
        with counting_as_in(op.edit.code):
            check = authoring.edited_check(name, op.edit, earlier, view.resolve_input)
        check = authoring.as_deployed(check, view.main.definitions.checks.get(name))
        if not op.overwrite:
            check_not_superseded(view, call.user, check, earlier)
        saved = save(view, call.user, name, {("check", name): check}, "Save")
    return with_warnings(call.project, op.on, saved, check, view.definitions)


@handles
def list_checks(call: Call, op: api.ListChecks) -> tuple[api.CodeInfo, ...]:
    with call.project.db.read() as tx:
        checks = sorted(locate(tx, op.on).definitions.checks.items())
    return tuple(
        api.CodeInfo(name, c.code, check_cell(c), (c.on,), options_set_on_check(c), not edit_of(c).code)
        for name, c in checks
    )


@handles
def delete_check(call: Call, op: api.DeleteCheck) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        name = find("check", op.name, view.definitions.checks)
        return save(view, call.user, name, {("check", name): None}, "Delete")
