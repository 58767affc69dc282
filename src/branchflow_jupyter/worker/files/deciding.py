"""Chooses each column's type and spelling from the surveys of all of a file's columns."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...model.errors import Invalid, Refused, listed
from ...model.files import FileOptions
from ...model.types import MAX_PRECISION, Kind, Type, decimal, widened
from .cells import Cell
from .dates import DAY, ORDERS
from .numbers import MARKS
from .report import Report, named, type_option
from .survey import NUMBERS, TIMES, NumberTally, Survey, Tally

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


class _Candidates(NamedTuple):
    type: Type
    spellings: tuple[str, ...] = ()
    """Every one that fits the whole column."""


def misfit(column: str, type_: Type, cell: Cell, report: Report) -> Refused:
    return Refused(
        f"Column {column!r} is {type_}, which cannot hold {report.at(cell)} exactly. Nothing was loaded.",
        "Correct the value, name it with `--null` if it means a missing one, "
        "or import the column under another name or type.",
        discreet=f"Column {column!r} is {type_}, which cannot hold the value on {report.unit} {cell.line:,}. "
        "Nothing was loaded.",
    )


@dataclass(frozen=True)
class Decider:
    """Refuses a file that can be read in two ways. All that the user should know goes into `report`."""

    options: FileOptions
    earlier: FileOptions
    habits: Habits
    report: Report

    def decide(self, surveys: Iterable[Survey]) -> dict[Survey, Choice]:
        found = {survey: self._candidates(survey) for survey in surveys}
        self._keep_one_mark(found)
        proven = {each.spellings[0] for each in found.values() if len(each.spellings) == 1}
        for option, spellings in (("decimal", MARKS), ("dates", ORDERS)):
            if len(shown := proven & set(spellings)) == 1:
                self.report.inferred[option] = shown.pop()
        choices = {survey: self._choice(survey, *each, proven) for survey, each in found.items()}
        self._describe(choices)
        return choices

    def _choice(self, survey: Survey, type_: Type, spellings: Sequence[str], proven: set[str]) -> Choice:
        if type_.kind in NUMBERS:
            numbers = survey.numbers[mark := self._mark(survey, spellings, proven)]
            if (type_ := survey.expected or self._number_type(survey, numbers)) != _TEXT:
                self._describe_numbers(survey, mark)
            return Choice(type_, mark)
        if type_.kind not in TIMES:
            return Choice(type_)
        dates = survey.dates[order := self._order(survey, spellings, proven)]
        if dates.ordered:
            self.report.how.append(f"dates {ORDERS[order]}")
        if dates.last_short:
            self._require_near(survey, *dates.last_short)
            self.report.how.append(f"two-digit years as {survey.century} to {survey.century + 99}")
        if dates.unzoned and type_.kind is Kind.TIMESTAMPTZ:
            self.report.remarks.append(f"Times without a zone in {survey.name!r} were taken as UTC.")
        return Choice(type_, order, fine=dates.cut)

    def _candidates(self, survey: Survey) -> _Candidates:
        if survey.expected:
            return self._as_expected(survey, survey.expected)
        if survey.plainly_text:
            return _Candidates(_TEXT)
        unquoted = survey.native or not self.habits.quotes_mean_text
        if _fitting({"": survey.booleans}) and unquoted:
            return _Candidates(Type(Kind.BOOLEAN))
        marks = _fitting(survey.numbers)
        if marks and survey.numbers[marks[0]].sure and not survey.numbers[marks[0]].code:
            if unquoted:
                return _Candidates(Type(Kind.DOUBLE), marks)
            self._kept_as_text(survey, "the file has its numbers as text", "double")
        elif orders := _fitting_orders(survey):
            dates = survey.dates[orders[0]]
            if dates.code:
                self._kept_as_text(survey, f"{self.report.at(dates.code)} may be a code or a date", "date")
            elif dates.zoned and dates.unzoned:
                reason = f"{self.report.at(dates.zoned)} has a time zone and {self.report.at(dates.unzoned)} has none"
                self.report.remarks.append(f"Column {survey.name!r} is text, because {reason}.")
            else:
                kind = Kind.TIMESTAMPTZ if dates.zoned else Kind.TIMESTAMP if dates.timed else Kind.DATE
                return _Candidates(Type(kind), orders)
        elif not marks:
            self._remark_on_near_miss(survey)
        return _Candidates(_TEXT)

    def _as_expected(self, survey: Survey, type_: Type) -> _Candidates:
        if type_.kind not in (*NUMBERS, *TIMES):
            return _Candidates(type_)
        tallies: Mapping[str, Tally] = survey.numbers if type_.kind in NUMBERS else survey.dates
        if cell := min(tallies.values(), key=lambda tally: tally.misfits).misfit:
            raise misfit(survey.name, type_, cell, self.report)
        fitting = _fitting(tallies) if type_.kind in NUMBERS else _fitting_orders(survey)
        return _Candidates(type_, fitting or tuple(tallies))

    def _kept_as_text(self, survey: Survey, reason: str, type_: str) -> None:
        self.report.remarks.append(
            f"Column {survey.name!r} is text, because {reason}. {type_option(survey.name, type_)} converts it."
        )

    def _remark_on_near_miss(self, survey: Survey) -> None:
        tallies = [
            *(("numbers", tally) for tally in survey.numbers.values()),
            *(("dates", tally) for tally in survey.dates.values()),
            ("booleans", survey.booleans),
        ]
        kind, best = max(tallies, key=lambda pair: pair[1].fits)
        if best.misfit and best.fits >= best.misfits and not best.code:
            self.report.remarks.append(
                f"Column {survey.name!r} is text, although {best.fits:,} of its {best.fits + best.misfits:,} values "
                f"are {kind}, because of {self.report.at(best.misfit)}. "
                "If that means a missing value, name it with `--null`."
            )

    def _keep_one_mark(self, found: dict[Survey, _Candidates]) -> None:
        """A file has one decimal mark, so beside 9.99, `1,2` is no number."""
        marks = {
            survey: each.spellings[0]
            for survey, each in found.items()
            if each.spellings in (("point",), ("comma",))
        }
        if len(set(marks.values())) < 2:
            return
        usual = self.options.decimal or self.earlier.decimal or ("point" if self.habits.points else "comma")
        for survey, mark in marks.items():
            if mark != usual and (cell := survey.numbers[usual].misfit):
                if survey.expected:
                    raise misfit(survey.name, survey.expected, cell, self.report)
                found[survey] = _Candidates(_TEXT)
                self.report.remarks.append(
                    f"Column {survey.name!r} is text, because other columns have a decimal {usual} and "
                    f"{self.report.at(cell)} has not. If they are the text, use `--decimal {mark}`."
                )

    def _mark(self, survey: Survey, marks: Sequence[str], proven: set[str]) -> str:
        if given := self.options.decimal:
            return self._obeyed(survey, survey.numbers[given], "--decimal", given)
        if len(marks) == 1 or not (cell := survey.either_mark):
            return marks[0]
        shown, earlier = proven & set(marks), self.earlier.decimal
        usual = self.habits.points if "." in cell.text else self.habits.grouping_commas
        if (
            earlier
            and not shown
            and not (earlier == "comma" and self.habits.grouping_commas and "." in cell.text)
        ):
            return earlier
        # A list such as "1,2" must not turn 1.234 into a thousand where points are the custom.
        if shown == {"comma"} and not usual:
            return "comma"
        if shown == {"point"} or (usual and not shown and not earlier):
            return "point"
        raise Invalid(
            f"In column {survey.name!r}, {self.report.at(cell)} could have a decimal mark or a thousands separator. "
            "Nothing was loaded.",
            "Say what the file's decimal mark is, with `--decimal point` or `--decimal comma`.",
            discreet=f"Column {survey.name!r} could have a decimal mark or a thousands separator. Nothing was loaded.",
        )

    def _order(self, survey: Survey, orders: Sequence[str], proven: set[str]) -> str:
        if given := self.options.dates:
            return self._obeyed(survey, survey.dates[given], "--dates", given)
        year_first = survey.dates["ymd"].ordered if "ymd" in orders else None
        cell = year_first or (survey.either_order if len(orders) > 1 else None)
        if not cell:
            return orders[0]
        if len(shown := proven & set(ORDERS) - {"ymd"}) == 1 and shown <= set(orders):
            return shown.pop()
        if (earlier := self.earlier.dates) and earlier in orders and not shown:
            return earlier
        rivals = orders if len(orders) > 1 else tuple(ORDERS)
        raise Invalid(
            f"In column {survey.name!r}, dates such as {self.report.at(cell)} could be "
            f"{' or '.join(ORDERS[order] for order in rivals)}. Nothing was loaded.",
            f"Say which, with {' or '.join(f'`--dates {order}`' for order in rivals)}.",
            discreet=f"The dates in column {survey.name!r} could be in several orders. Nothing was loaded.",
        )

    def _obeyed(self, survey: Survey, tally: Tally, option: str, value: str) -> str:
        if tally.misfit:
            raise Invalid(
                f"In column {survey.name!r}, {self.report.at(tally.misfit)} does not agree with `{option} {value}`, "
                "which was given now or for an earlier import. Nothing was loaded.",
                f"Pass `{option} auto`, or keep the column as text with {type_option(survey.name, 'varchar')}.",
            )
        return value

    def _require_near(self, survey: Survey, moment: int, cell: Cell) -> None:
        if not self.options.century and moment > time.time_ns() // 1000 + _DECADES:
            raise Invalid(
                f"In column {survey.name!r}, {self.report.at(cell)} would be decades ahead. Nothing was loaded.",
                "Give the first of the hundred years that two digits stand for, as in `--century 1930`.",
                discreet=f"A two-digit year in column {survey.name!r} would be decades ahead. Nothing was loaded.",
            )

    def _number_type(self, survey: Survey, numbers: NumberTally) -> Type:
        if not (numbers.fraction or numbers.floating):
            return _TEXT if numbers.too_long else Type(Kind.LONG)
        if not numbers.rounded:
            return Type(Kind.DOUBLE)
        digits = numbers.whole + numbers.fraction
        exact = digits <= MAX_PRECISION and not numbers.floating
        type_ = decimal(widened(digits), numbers.fraction) if exact else _TEXT
        self.report.remarks.append(
            f"Column {survey.name!r} is {type_}, because a Double would round {self.report.at(numbers.rounded)}."
        )
        return type_

    def _describe_numbers(self, survey: Survey, mark: str) -> None:
        if survey.either_mark or any(tally.misfits for tally in survey.numbers.values()):
            self.report.how.append(f"decimal {mark}")
        if currency := survey.numbers[mark].currency:
            self.report.remarks.append(
                f"Column {survey.name!r} was read as numbers, without its {currency!r}."
            )

    def _describe(self, choices: Mapping[Survey, Choice]) -> None:
        markers: dict[str, None] = {}
        marked = []
        for survey, choice in choices.items():
            kind = choice.type.kind
            floating = kind in (Kind.FLOAT, Kind.DOUBLE)
            missing = [marker for marker in survey.markers if not (floating and marker.lower() == "nan")]
            if missing and kind is not Kind.STRING:
                markers |= dict.fromkeys(missing)
                marked.append(survey.name)
        if marked:
            self.report.remarks.append(f"Read {listed(markers)} as missing in {named(marked)}.")
        texts = [survey for survey, choice in choices.items() if choice.type == _TEXT]
        if empty := [survey.name for survey in texts if not (survey.filled or survey.expected)]:
            self.report.remarks.append(f"With no values to tell a type from, {named(empty)} became text.")
        if not self.habits.trimmed and (
            padded := {survey.name: survey.padded for survey in texts if survey.padded}
        ):
            example = self.report.at(next(iter(padded.values())))
            self.report.remarks.append(f"Spaces around text such as {example} were kept, in {named(padded)}.")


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
