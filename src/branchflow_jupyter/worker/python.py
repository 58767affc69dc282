"""Runs a Python transformation, as the last job of its process."""

import importlib
import inspect
import json
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import Any

import pandas as pd

from ..frames.convert import batches_of
from ..frames.pandas_indexes import without_row_numbers
from ..model import contract, limits
from ..model.errors import BranchflowError, Invalid, suggest
from ..model.masking import Masker, cut
from .blame import Blame, column_in
from .channel import Channel
from .code import Context, execute, filename_of, importable
from .inputs import load_input
from .offline import go_offline
from .parquet import write_frame
from .protocol import PythonStep, Written
from .spark import errors as spark_errors
from .spark.python_step import SparkAccess, spark_library_of

_MODULE = "__transformation__"
_MOST_READ = 4 * limits.VARIABLE_CHARACTERS
_PLAN = re.compile(r"\n+(?:Did you mean \"|Resolved plan until failure|This error occurred (?:with|in) the)")
"""Where Polars goes on about its own workings, or says what the hint does."""


def run_step(job: PythonStep, channel: Channel) -> Written:
    os.environ.clear()
    os.environ.update(job.environment)
    os.chdir(job.directory)
    if hasattr(time, "tzset"):
        time.tzset()
    if job.offline:
        go_offline()
    importlib.invalidate_caches()
    codes = {filename_of("module", name): code for name, code in job.modules.items()}
    blame = Blame({filename_of("transformation", job.name): job.code, **codes})
    try:
        with importable(job.modules):
            return _run(job, channel, SparkAccess(job.on, job.modules, channel), blame)
    except BaseException as error:
        raise _explained(error, job, blame) from None


def _run(job: PythonStep, channel: Channel, spark: SparkAccess, blame: Blame) -> Written:
    if job.starts_spark:
        spark.session()
    # Dataclasses and pickle look a class's module up by name.
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    function = execute(job.code, filename_of("transformation", job.name), vars(module))["transform"]
    if job.on:
        del sys.modules[
            _MODULE
        ]  # So that Spark sends its functions whole, to executors that cannot import them.
    context = Context.of(job.context, spark.session) if job.context else None
    arguments = bind(function, job, context, spark)
    spark.send_modules()
    frame = _call(function, arguments, blame)
    del arguments
    written = Written()
    if job.output is not None and spark_library_of(type(frame)):
        written = spark.write(frame, job.output)
    elif job.output is not None and not (frame is None and job.appends):
        notes: list[str] = []
        expected = contract.expected(job.output.registry, job.output.declared)
        batches = batches_of(frame, expected, notes, what="transform() returned")
        if len(batches.schema) or not (job.appends or expected):
            written = write_frame(batches, job.output, channel)
        written = replace(written, notes=(*notes, *written.notes))
    return replace(written, state=_state_text(context.state) if context else "{}")


def _call(function: Callable[..., Any], arguments: inspect.BoundArguments, blame: Blame) -> Any:
    # The copies share their data, and keep their rows in place whatever the function does to its own.
    given = [each.copy(deep=False) for each in arguments.arguments.values() if isinstance(each, pd.DataFrame)]
    frame = blame.call(function, *arguments.args, **arguments.kwargs)
    return without_row_numbers(frame, given) if isinstance(frame, pd.DataFrame) else frame


def bind(
    function: Callable[..., Any], job: PythonStep, context: Context | None, spark: SparkAccess
) -> inspect.BoundArguments:
    """The arguments of a transformation's function: its inputs as the frames it asks for, its variables, `ctx`."""
    signature = inspect.signature(function, eval_str=True)
    values: dict[str, Any] = {}
    for name, parameter in signature.parameters.items():
        if name in job.inputs:
            values[name] = load_input(job.inputs[name], name, parameter.annotation, spark)
        elif name == "ctx":
            values[name] = context
        elif name in job.variables:
            values[name] = job.variables[name].python
    return inspect.BoundArguments(signature, values)


def _state_text(state: object) -> str:
    hint = "Keep it a dict with text keys, of text, numbers, booleans and lists. Write a date as `day.isoformat()`."
    try:
        text = json.dumps(state, allow_nan=False, default=_plain_number)
        if not isinstance(state, dict) or not _has_text_keys(state):
            raise TypeError("its keys are not all text")
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"`ctx.state` cannot be saved as JSON: {error}.", hint) from None
    if len(text) > limits.STATE_CHARACTERS:
        raise Invalid(
            f"`ctx.state` has {len(text):,} characters of JSON, and the limit is {limits.STATE_CHARACTERS:,}.",
            "Keep a watermark there, and the rest in a dataset.",
        ).quoting_nothing()
    return text


def _plain_number(value: Any) -> Any:
    """`frame["id"].max()` is a NumPy number."""
    if getattr(getattr(value, "dtype", None), "kind", "O") in "iufb" and not value.shape:
        return value.item()
    raise TypeError(f"it holds a {type(value).__name__}")


def _has_text_keys(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _has_text_keys(member) for key, member in value.items())
    return not isinstance(value, list | tuple) or all(map(_has_text_keys, value))


def _explained(error: BaseException, job: PythonStep, blame: Blame) -> BranchflowError:
    """The error with the author's own lines, and none of ours or of a library's."""
    lines = blame.places(error)
    if isinstance(error, BranchflowError):
        vouched = error.discreet and "\n".join([error.discreet, *lines])
        return type(error)("\n".join([error.message, *lines]), error.hint, vouched)
    from_spark = job.on and spark_errors.is_sparks(error)
    if job.on and from_spark and (failure := spark_errors.cluster_failure(error, job.on.warehouse)):
        return failure
    if from_spark:
        summary = f"{type(error).__name__}: {spark_errors.summary(error)}"
    elif isinstance(error, SystemExit):
        summary = f"The code called exit({'' if error.code is None else repr(error.code)})."
    else:
        masked = Masker(job.secrets)(f"{type(error).__name__}: {error}".removesuffix(": ")[:_MOST_READ])
        summary = "\n".join(cut(_PLAN.split(masked)[0], 1000).strip().splitlines()[:6])
    discreet = "\n".join([type(error).__name__, *lines])
    return Invalid("\n".join([summary, *lines]), _hint(error, job), discreet)


def _hint(error: BaseException, job: PythonStep) -> str:
    columns = {field.name for table in job.inputs.values() for field in table.schema}
    missed = error.args[0] if isinstance(error, KeyError) and error.args else None
    if isinstance(error, AttributeError) and type(error.obj).__name__ == "DataFrame":
        missed = error.name
    if type(error).__name__ == "ColumnNotFoundError":
        missed = column_in(str(error))
    if isinstance(missed, str) and missed not in columns and (hint := suggest(missed, columns)):
        return f"If that is a column, the inputs do not have it. {hint}"
    if isinstance(error, ModuleNotFoundError):
        return "Install it where Jupyter runs, or save it as a module. In a cell: `%%module NAME`."
    if isinstance(error, MemoryError):
        return "Take the input as a `pl.LazyFrame`, which streams, or write the step in SQL."
    if "Decimal precision" in str(error):
        return "The result needs more than 38 digits. Use `.astype(float)`, or do this sum in Polars or SQL."
    return f"Correct it and run again. In a cell: `%transform debug {job.name}` loads it with its inputs."
