"""Turns what an author typed into definitions."""

import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

from . import database_steps, limits, partitions
from .check_edits import CheckEdit, query_for
from .database_sql import analyse_query
from .definitions import (
    NO_FEED,
    Analysis,
    Check,
    Dataset,
    Language,
    Macro,
    Mode,
    Module,
    Transformation,
    UnitTest,
    sql_of,
)
from .edits import TRANSFORM_OPTIONS, MetadataEdit, TransformationEdit
from .errors import BranchflowError, Invalid, Refused
from .lowcode.compiling import compile_steps
from .lowcode.text import read_steps
from .merge import Coded
from .names import check_identifier, check_user_name, is_local
from .options import OptionKind
from .python import CONTEXT, analyse_module, analyse_python, takes_context, unknown_parameter
from .sql import analyse_sql
from .sql_macros import analyse_macro, check_macro_name
from .sql_tree import built_in
from .type_parser import parse_type
from .types import Type
from .unit_tests.text import analyse_test

C = TypeVar("C", bound=Coded)
Resolve = Callable[[str], str]
"""Gives the proper spelling of a dataset's name, or refuses an unknown one."""

UNREAD = Analysis("")


def tidy(code: str) -> str:
    """The text as it is stored. Line endings and the blank lines around a cell are not part of it."""
    if len(code) > limits.CODE_CHARACTERS:
        raise Invalid(
            f"Code can have at most {limits.CODE_CHARACTERS:,} characters.", "Import data as a dataset."
        )
    lines = code.removeprefix("\ufeff").replace("\r\n", "\n").rstrip().split("\n")
    while len(lines) > 1 and not lines[0].strip():
        del lines[0]
    return "\n".join(lines)


def analysed(definition: C, resolve: Resolve, earlier: Coded | None = None) -> C:
    """`definition` with what reading its code finds. `earlier` is what it replaces."""
    analysis = _analysis(definition, resolve)
    if isinstance(definition, Transformation) and definition.language is not Language.PYTHON:
        # A merge can pair one side's SQL with the other's `--pure`, which is said only of Python.
        definition = cast(C, replace(definition, declared_pure=False))
    if earlier is not None and _same_text(earlier, definition):
        analysis = _as_stored(analysis, earlier.analysis)
    elif earlier is not None and earlier.analysis.fingerprint != analysis.fingerprint:
        # A newer parser may fingerprint the same code differently, which must not make it stale.
        with suppress(BranchflowError):
            if _analysis(earlier, resolve).fingerprint == analysis.fingerprint:
                analysis = replace(analysis, fingerprint=earlier.analysis.fingerprint)
    return with_past_of(replace(definition, analysis=analysis), earlier)


def with_past_of(definition: C, other: Coded | None) -> C:
    """Code that differs only in comments and layout from what a rename rewrote is not written anew."""
    own = definition.analysis
    if other is None or (own.fingerprint, own.inputs) != (other.analysis.fingerprint, other.analysis.inputs):
        return definition
    return replace(definition, analysis=replace(own, rewritten_from=other.analysis.rewritten_from))


def as_deployed(definition: C, deployed: Coded | None) -> C:
    """With production's analysis, if it has production's text: that may be from an earlier parser."""
    if deployed is None or not _same_text(deployed, definition):
        return definition
    analysis = _as_stored(definition.analysis, deployed.analysis)
    return with_past_of(replace(definition, analysis=analysis), deployed)


def _same_text(one: Coded, other: Coded) -> bool:
    """In the same dialect too."""
    foreign = {bool(getattr(each, "connection", None)) for each in (one, other)}
    return one.code == other.code and len(foreign) == 1


def _as_stored(found: Analysis, stored: Analysis) -> Analysis:
    """Both are of one text. What another parser only put differently stays as it is, so that nothing changes."""
    return replace(
        found,
        fingerprint=stored.fingerprint,
        stages=stored.stages
        if found.stages and stored.stages and found.inputs == stored.inputs
        else found.stages,
        reads_clock=found.reads_clock or stored.reads_clock,
        random=found.random or stored.random,
        # An earlier parser noted no calls, which matters only if one of them can be a macro's.
        calls=found.calls if stored.calls or any(each not in built_in() for each in found.calls) else (),
    )


def _analysis(definition: Coded, resolve: Resolve) -> Analysis:
    if isinstance(definition, UnitTest):
        return analyse_test(definition.code)
    if isinstance(definition, Module):
        return analyse_module(definition.code)
    if isinstance(definition, Macro):
        return analyse_macro(definition.name, definition.code, resolve)
    if isinstance(definition, Transformation):
        database_steps.check_options(definition)
    if isinstance(definition, Transformation) and definition.connection:
        return analyse_query(definition.code)
    if isinstance(definition, Transformation) and definition.language is Language.PYTHON:
        return analyse_python(definition.code, dict(definition.bindings), resolve)
    if isinstance(definition, Transformation) and definition.language is Language.STEPS:
        stages = compile_steps(read_steps(definition.code), resolve)
        return replace(analyse_sql(sql_of(stages), resolve), stages=stages)
    return analyse_sql(definition.code, resolve)


def edited_macro(name: str, code: str, earlier: Macro | None, resolve: Resolve) -> Macro:
    """Neither it nor its callers need the other to be read. `model.macros` says whether they fit together."""
    if earlier is None:
        check_macro_name(name)
    return analysed(Macro(name, tidy(code), UNREAD), resolve, earlier)


def edited_check(name: str, edit: CheckEdit, earlier: Check | None, resolve: Resolve) -> Check:
    """If `edit` leaves out its dataset or `warn`, that keeps its earlier value. So does all else, given only `warn`."""
    check_identifier("check", name)
    if earlier and edit.warn is not None and edit == CheckEdit(warn=edit.warn):
        return replace(earlier, warn=edit.warn)
    if not (on := edit.on or (earlier.on if earlier and edit.on is None else None)):
        raise Invalid(
            f"The check {name!r} must say which dataset it guards.", "Name one. In a cell: `--on DATASET`."
        )
    if not is_local(on):
        raise Invalid(f"A check guards a dataset of its own branch, and {on!r} is not one.", "Name one.")
    edit = replace(edit, on=(on := resolve(on)), references=edit.references and resolve(edit.references))
    warn = bool(earlier and earlier.warn) if edit.warn is None else edit.warn
    return analysed(Check(name, on, tidy(query_for(edit)), UNREAD, warn=warn), resolve, earlier)


def edited_transformation(
    name: str, edit: TransformationEdit, earlier: Transformation | None, resolve: Resolve
) -> Transformation:
    """An option that `edit` leaves out keeps its earlier value."""
    python = edit.language is Language.PYTHON
    step = _with_options(earlier or Transformation(name, edit.language, "", UNREAD), edit)
    step = replace(
        step,
        code=tidy(
            textwrap.dedent(edit.code) if python and edit.code.lstrip("\n")[:1].isspace() else edit.code
        ),
        types=tuple((name, parse_type(each) if isinstance(each, str) else each) for name, each in step.types),
        feed=resolve(edit.feed) if edit.feed and edit.feed != NO_FEED else step.feed,
    )
    step = analysed(_with_database_options(step, edit, earlier), resolve, earlier)
    _check_options(step, edit)
    # A binding lasts as long as its parameter does.
    taken = zip(step.analysis.parameters, step.inputs, strict=False)
    return replace(step, bindings=tuple(sorted(pair for pair in taken if pair[0] in dict(step.bindings))))


def _with_options(step: Transformation, edit: TransformationEdit) -> Transformation:
    changes: dict[str, Any] = {}
    for option in TRANSFORM_OPTIONS:
        if option.within is None and (value := getattr(edit, option.name)) is not None:
            if option.kind is OptionKind.PAIRS:
                value = _updated(getattr(step, option.stored_as), value)
            changes[option.stored_as] = None if value == "" else value
    return replace(step, **changes)


def _with_database_options(
    step: Transformation, edit: TransformationEdit, earlier: Transformation | None
) -> Transformation:
    """What has a meaning only beside another option goes when that one does."""
    if not step.connection and not edit.cursor:
        step = replace(step, cursor=None)
    if not step.cursor and not edit.lookback:
        step = replace(step, lookback=None)
    if table := step.as_table:
        table = edited_dataset(table, edit.metadata)
        mode = None if table.mode is Mode.REPLACE else table.mode
        return replace(step, writer=True, table_mode=mode, table_key=table.key)
    if earlier and earlier.to_connection:
        return replace(
            step, writer=bool(edit.writer), table=edit.table or None, table_mode=None, table_key=()
        )
    return step


def _updated(earlier: tuple[tuple[str, Any], ...], given: Mapping[str, str]) -> tuple[tuple[str, Any], ...]:
    replaced = {name.lower() for name in given}
    kept = [(name, value) for name, value in earlier if given and name.lower() not in replaced]
    return tuple(sorted([*kept, *((name, value) for name, value in given.items() if value)]))


def edited_test(name: str, on: str, code: str) -> UnitTest:
    """`on` is a transformation, properly spelled. Whether the test fits that shows when it runs."""
    check_identifier("test", name)
    return analysed(UnitTest(name, on, tidy(code), UNREAD), str)


def parse_types(types: Mapping[str, str]) -> dict[str, Type]:
    return {column: parse_type(text) for column, text in types.items()}


def _check_options(step: Transformation, edit: TransformationEdit) -> None:
    bound = [parameter for parameter, dataset in (edit.inputs or {}).items() if dataset]
    if step.language is not Language.PYTHON:
        if bound:
            raise Invalid(
                "`--input` is for Python. SQL names its inputs as tables.", "Remove it, or use `--python`."
            )
        if step.writer and not step.to_connection:
            raise Invalid(
                "A writer must be Python, or load a table.",
                "Use `--python`, or `--to-connection` and `--table`.",
            )
        if edit.pure:
            check_is_pure(step)
        return
    for parameter in bound:
        if parameter not in step.analysis.parameters:
            raise unknown_parameter(parameter, step.analysis)
    check_purity(step)


def check_is_pure(step: Transformation) -> None:
    if not step.pure:
        why = "reads a database" if step.connection else "reads the clock or is random"
        raise Refused(f"{step.name!r} {why}, so it cannot be `--pure`.", "Leave out `--pure`.")


def check_purity(step: Transformation) -> None:
    if not step.declared_pure:
        return
    if not step.inputs or step.writer:
        why = (
            "a writer acts on the outside world"
            if step.writer
            else "with no inputs, its rows come from outside"
        )
        raise Refused(f"{step.name!r} cannot be `--pure`: {why}.", "Leave out `--pure`.")
    if takes_context(step.code):
        raise Refused(
            f"{step.name!r} is `--pure`, so it is told nothing about its branch and cannot take `{CONTEXT}`.",
            f"Leave out `--pure` or the `{CONTEXT}` parameter.",
        )


def check_writer(step: Transformation, metadata: MetadataEdit, *, has_dataset: bool) -> None:
    if has_dataset:
        raise Refused(
            f"{step.name!r} has a dataset, so it cannot become a writer.", "Give the writer another name."
        )
    rest = replace(metadata, mode=None, key=None) if step.to_connection else metadata
    if replace(rest, remove=()) != MetadataEdit() or step.types:
        takes = "no type or metadata" if step.to_connection else "no mode, key, type or metadata"
        raise Invalid(f"A writer has no dataset, so it takes {takes}.", "Remove those options.")


def edited_dataset(dataset: Dataset, edit: MetadataEdit) -> Dataset:
    defaults: dict[str, Any] = {field.name: field.default for field in fields(Dataset)}
    given = {
        f.name: value
        for f in fields(edit)
        if f.name != "remove" and (value := getattr(edit, f.name)) is not None
    }
    for name in edit.remove:
        if name not in vars(edit) or name not in defaults or name in given:
            raise Invalid(f"{name!r} cannot be removed here.", "Give it a value or remove it, but not both.")
    if any(len(str(value)) > limits.METADATA_CHARACTERS for value in given.values()):
        raise Invalid(f"A piece of metadata can have {limits.METADATA_CHARACTERS:,} characters at most.")
    if edit.owner is not None:
        check_user_name(edit.owner)
    if edit.partition_by is not None:
        given["partition_by"] = partitions.declared(edit.partition_by)
    if edit.labels is not None:
        given["labels"] = tuple(sorted({label.strip() for label in edit.labels} - {""}))
    return replace(dataset, **{name: defaults[name] for name in edit.remove}, **given)
