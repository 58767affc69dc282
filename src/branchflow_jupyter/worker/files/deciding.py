"""Chooses each column's type and spelling from the surveys of all of a file's columns."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...model.errors import Invalid, Refused, listed
from ...model.files import FileOptions
from ...model.types import MAX_PRECISION, Kind, Type, decimal, widened
from .cells import Cell
from .dates import DAY, ORDERS
from .numbers import MARKS
from .report import Report, named, type_option
from .survey import NUMBERS, TIMES, DateTally, NumberTally, Survey, Tally

_TEXT = Type(Kind.STRING)
_DECADES = 20 * 365 * DAY


@dataclass(frozen=True)
class Habits:
    """What a format says about its cells before any is seen."""

    points: bool = False
    """Whether `1.234` has a decimal point unless something says otherwise."""
    grouping_commas: bool = False
    """The same for the thousands separator in `1,234`."""
    quotes_mean_text: bool = False
    trimmed: bool = False


@dataclass(frozen=True)
class Choice:
    type: Type
    spelling: str = ""
    """The decimal mark of numbers, or the order of dates."""
    fine: bool = False
    """Whether its times have digits below a microsecond."""


@dataclass(frozen=True)
class _Candidates:
    type: Type
    spellings: tuple[str, ...] = ()
    """Every one that fits the whole column."""


def decide(
    surveys: Sequence[Survey], options: FileOptions, earlier: FileOptions, habits: Habits, report: Report
) -> dict[Survey, Choice]:
    """Refuses a file that can be read in two ways. All that the user should know goes into `report`."""
    found = {survey: _candidates(survey, habits, report) for survey in surveys}
    _keep_one_mark(
        found, options.decimal or earlier.decimal or ("point" if habits.points else "comma"), report
    )
    proven = {each.spellings[0] for each in found.values() if len(each.spellings) == 1}
    for option, spellings in (("decimal", MARKS), ("dates", ORDERS)):
        if len(shown := proven & set(spellings)) == 1:
            report.inferred[option] = shown.pop()
    choices = {}
    for survey, each in found.items():
        spelling = ""
        if each.type.kind in NUMBERS:
            spelling = _mark(survey, each.spellings, options.decimal, proven, earlier.decimal, habits, report)
        elif each.type.kind in TIMES:
            spelling = _order(survey, each.spellings, options.dates, proven, earlier.dates, report)
            if not options.century:
                _require_near(survey, survey.dates[spelling], report)
        type_ = each.type
        if not survey.expected and type_.kind in NUMBERS:
            type_ = _number_type(survey, survey.numbers[spelling], report)
        choices[survey] = Choice(type_, spelling, fine=type_.kind in TIMES and survey.dates[spelling].cut)
    _describe(choices, habits, report)
    return choices


def misfit(column: str, type_: Type, cell: Cell, report: Report) -> Refused:
    return Refused(
        f"Column {column!r} is {type_}, which cannot hold {report.at(cell)} exactly. Nothing was loaded.",
        "Correct the value, name it with `--null` if it means a missing one, "
        "or import the column under another name or type.",
        discreet=f"Column {column!r} is {type_}, which cannot hold the value on {report.unit} {cell.line:,}. "
        "Nothing was loaded.",
    )


def _keep_one_mark(found: dict[Survey, _Candidates], usual: str, report: Report) -> None:
    """A file has one decimal mark, so beside 9.99, `1,2` is no number."""
    marks = {
        survey: each.spellings[0]
        for survey, each in found.items()
        if each.spellings in (("point",), ("comma",))
    }
    if len(set(marks.values())) < 2:
        return
    for survey, mark in marks.items():
        if mark != usual and (cell := survey.numbers[usual].misfit):
            if survey.expected:
                raise misfit(survey.name, survey.expected, cell, report)
            found[survey] = _Candidates(_TEXT)
            report.remarks.append(
                f"Column {survey.name!r} is text, because other columns have a decimal {usual} and "
                f"{report.at(cell)} has not. If they are the text, use `--decimal {mark}`."
            )


def _require_near(survey: Survey, dates: DateTally, report: Report) -> None:
    if dates.last_short and dates.last_short[0] > time.time_ns() // 1000 + _DECADES:
        raise Invalid(
            f"In column {survey.name!r}, {report.at(dates.last_short[1])} would be decades ahead. Nothing was loaded.",
            "Give the first of the hundred years that two digits stand for, as in `--century 1930`.",
            discreet=f"A two-digit year in column {survey.name!r} would be decades ahead. Nothing was loaded.",
        )


def _candidates(survey: Survey, habits: Habits, report: Report) -> _Candidates:
    if survey.expected:
        return _as_expected(survey, survey.expected, report)
    if survey.plainly_text:
        return _Candidates(_TEXT)
    unquoted = survey.native or not habits.quotes_mean_text
    if _fitting({"": survey.booleans}) and unquoted:
        return _Candidates(Type(Kind.BOOLEAN))
    marks = _fitting(survey.numbers)
    if marks and survey.numbers[marks[0]].sure and not survey.numbers[marks[0]].code:
        if unquoted:
            return _Candidates(Type(Kind.DOUBLE), marks)
        _kept_as_text(survey, "the file has its numbers as text", "double", report)
    elif orders := _fitting_orders(survey):
        dates = survey.dates[orders[0]]
        if dates.code:
            _kept_as_text(survey, f"{report.at(dates.code)} may be a code or a date", "date", report)
        elif dates.zoned and dates.unzoned:
            reason = f"{report.at(dates.zoned)} has a time zone and {report.at(dates.unzoned)} has none"
            report.remarks.append(f"Column {survey.name!r} is text, because {reason}.")
        else:
            kind = Kind.TIMESTAMPTZ if dates.zoned else Kind.TIMESTAMP if dates.timed else Kind.DATE
            return _Candidates(Type(kind), orders)
    elif not marks:
        _remark_on_near_miss(survey, report)
    return _Candidates(_TEXT)


def _as_expected(survey: Survey, type_: Type, report: Report) -> _Candidates:
    if type_.kind not in (*NUMBERS, *TIMES):
        return _Candidates(type_)
    tallies: Mapping[str, Tally] = survey.numbers if type_.kind in NUMBERS else survey.dates
    if cell := min(tallies.values(), key=lambda tally: tally.misfits).misfit:
        raise misfit(survey.name, type_, cell, report)
    fitting = _fitting(tallies) if type_.kind in NUMBERS else _fitting_orders(survey)
    return _Candidates(type_, fitting or tuple(tallies))


def _fitting(tallies: Mapping[str, Tally]) -> tuple[str, ...]:
    return tuple(spelling for spelling, tally in tallies.items() if tally.fits and not tally.misfits)


def _fitting_orders(survey: Survey) -> tuple[str, ...]:
    """Most dates like 31/01/24 could start with the year. That is a rival only if it brings them closer together."""
    orders = _fitting(survey.dates)
    spans = {order: survey.dates[order].latest - survey.dates[order].earliest for order in orders}
    others = tuple(order for order in orders if order != "ymd")
    if "ymd" in orders and any(spans[order] <= spans["ymd"] for order in others):
        return others
    return orders


def _mark(
    survey: Survey,
    marks: Sequence[str],
    given: str | None,
    proven: set[str],
    earlier: str | None,
    habits: Habits,
    report: Report,
) -> str:
    if given:
        return _obeyed(survey, survey.numbers[given], "--decimal", given, report)
    if len(marks) == 1 or not (cell := survey.either_mark):
        return marks[0]
    shown = proven & set(marks)
    usual = habits.points if "." in cell.text else habits.grouping_commas
    if earlier and not shown and not (earlier == "comma" and habits.grouping_commas and "." in cell.text):
        return earlier
    # A list such as "1,2" must not turn 1.234 into a thousand where points are the custom.
    if shown == {"comma"} and not usual:
        return "comma"
    if shown == {"point"} or (usual and not shown and not earlier):
        return "point"
    raise Invalid(
        f"In column {survey.name!r}, {report.at(cell)} could have a decimal mark or a thousands separator. "
        "Nothing was loaded.",
        "Say what the file's decimal mark is, with `--decimal point` or `--decimal comma`.",
        discreet=f"Column {survey.name!r} could have a decimal mark or a thousands separator. Nothing was loaded.",
    )


def _order(
    survey: Survey,
    orders: Sequence[str],
    given: str | None,
    proven: set[str],
    earlier: str | None,
    report: Report,
) -> str:
    if given:
        return _obeyed(survey, survey.dates[given], "--dates", given, report)
    year_first = survey.dates["ymd"].ordered if "ymd" in orders else None
    cell = year_first or (survey.either_order if len(orders) > 1 else None)
    if not cell:
        return orders[0]
    if len(shown := proven & set(ORDERS) - {"ymd"}) == 1 and shown <= set(orders):
        return shown.pop()
    if earlier and earlier in orders and not shown:
        return earlier
    rivals = orders if len(orders) > 1 else tuple(ORDERS)
    raise Invalid(
        f"In column {survey.name!r}, dates such as {report.at(cell)} could be "
        f"{' or '.join(ORDERS[order] for order in rivals)}. Nothing was loaded.",
        f"Say which, with {' or '.join(f'`--dates {order}`' for order in rivals)}.",
        discreet=f"The dates in column {survey.name!r} could be in several orders. Nothing was loaded.",
    )


def _obeyed(survey: Survey, tally: Tally, option: str, value: str, report: Report) -> str:
    if tally.misfit:
        raise Invalid(
            f"In column {survey.name!r}, {report.at(tally.misfit)} does not agree with `{option} {value}`, "
            "which was given now or for an earlier import. Nothing was loaded.",
            f"Pass `{option} auto`, or keep the column as text with {type_option(survey.name, 'varchar')}.",
        )
    return value


def _number_type(survey: Survey, numbers: NumberTally, report: Report) -> Type:
    if not (numbers.fraction or numbers.floating):
        return _TEXT if numbers.too_long else Type(Kind.LONG)
    if not numbers.rounded:
        return Type(Kind.DOUBLE)
    digits = numbers.whole + numbers.fraction
    exact = digits <= MAX_PRECISION and not numbers.floating
    type_ = decimal(widened(digits), numbers.fraction) if exact else _TEXT
    report.remarks.append(
        f"Column {survey.name!r} is {type_}, because a Double would round {report.at(numbers.rounded)}."
    )
    return type_


def _kept_as_text(survey: Survey, reason: str, type_: str, report: Report) -> None:
    report.remarks.append(
        f"Column {survey.name!r} is text, because {reason}. {type_option(survey.name, type_)} converts it."
    )


def _remark_on_near_miss(survey: Survey, report: Report) -> None:
    tallies = [
        *(("numbers", tally) for tally in survey.numbers.values()),
        *(("dates", tally) for tally in survey.dates.values()),
        ("booleans", survey.booleans),
    ]
    kind, best = max(tallies, key=lambda pair: pair[1].fits)
    if best.misfit and best.fits >= best.misfits and not best.code:
        report.remarks.append(
            f"Column {survey.name!r} is text, although {best.fits:,} of its {best.fits + best.misfits:,} values "
            f"are {kind}, because of {report.at(best.misfit)}. If that means a missing value, name it with `--null`."
        )


def _describe(choices: Mapping[Survey, Choice], habits: Habits, report: Report) -> None:
    markers: dict[str, None] = {}
    marked = []
    for survey, choice in choices.items():
        kind = choice.type.kind
        if kind in NUMBERS:
            _describe_numbers(survey, survey.numbers[choice.spelling], choice.spelling, report)
        elif kind in TIMES:
            _describe_dates(survey, survey.dates[choice.spelling], choice, report)
        floating = kind in (Kind.FLOAT, Kind.DOUBLE)
        missing = [marker for marker in survey.markers if not (floating and marker.lower() == "nan")]
        if missing and kind is not Kind.STRING:
            markers |= dict.fromkeys(missing)
            marked.append(survey.name)
    if marked:
        report.remarks.append(f"Read {listed(markers)} as missing in {named(marked)}.")
    texts = [survey for survey, choice in choices.items() if choice.type == _TEXT]
    if empty := [survey.name for survey in texts if not (survey.filled or survey.expected)]:
        report.remarks.append(f"With no values to tell a type from, {named(empty)} became text.")
    if not habits.trimmed and (padded := {survey.name: survey.padded for survey in texts if survey.padded}):
        example = report.at(next(iter(padded.values())))
        report.remarks.append(f"Spaces around text such as {example} were kept, in {named(padded)}.")


def _describe_numbers(survey: Survey, numbers: NumberTally, mark: str, report: Report) -> None:
    if survey.either_mark or any(tally.misfits for tally in survey.numbers.values()):
        report.how.append(f"decimal {mark}")
    if numbers.currency:
        report.remarks.append(
            f"Column {survey.name!r} was read as numbers, without its {numbers.currency!r}."
        )


def _describe_dates(survey: Survey, dates: DateTally, choice: Choice, report: Report) -> None:
    if dates.ordered:
        report.how.append(f"dates {ORDERS[choice.spelling]}")
    if dates.last_short:
        report.how.append(f"two-digit years as {survey.century} to {survey.century + 99}")
    if dates.unzoned and choice.type.kind is Kind.TIMESTAMPTZ:
        report.remarks.append(f"Times without a zone in {survey.name!r} were taken as UTC.")
