"""Chooses each column's type and spelling from the surveys of all of a file's columns."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from ...model.errors import Refused, listed
from ...model.files import FileOptions
from ...model.types import MAX_PRECISION, Kind, Type, decimal, widened
from .cells import Cell
from .dates import DAY, ORDERS
from .numbers import MARKS
from .report import CELL, Report, named, type_option
from .survey import FLOATING, NUMBERS, TIMES, NumberTally, Survey, Tally

TEXT = Type(Kind.STRING)
_DECADES = 20 * 365 * DAY

_Candidates = tuple[Type, tuple[str, ...]]
"""A type, and every spelling of it that fits the whole column."""


@dataclass(frozen=True)
class Habits:
    """What a format says about its cells before any is seen."""

    points: bool = False
    """Whether `1.234` has a decimal point unless something says otherwise."""
    grouping_commas: bool = False
    """The same for the thousands separator in `1,234`."""
    quotes_mean_text: bool = False
    cleaned: Callable[[Any], Any] = lambda texts: texts
    """Takes off an array of cells or names what is only the file's layout."""


@dataclass(frozen=True)
class Choice:
    type: Type
    spelling: str = ""
    """The decimal mark of numbers, or the order of dates."""
    fine: bool = False
    """Whether its times have digits below a microsecond."""


def misfit(column: str, type_: Type | None, cell: Cell, report: Report) -> Exception:
    fault = f"Column {column!r} is {type_}, which cannot hold {CELL} exactly"
    hint = "Correct the value, name it with `--null` if it means a missing one, "
    return report.refusal(cell, fault, hint + "or import the column under another name or type.", Refused)


@dataclass(frozen=True)
class Decider:
    """Refuses a file that can be read in two ways. All that the user should know goes into `report`."""

    options: FileOptions
    earlier: FileOptions
    """What the source's earlier files settled."""
    habits: Habits
    report: Report

    def decide(self, surveys: Iterable[Survey]) -> dict[Survey, Choice]:
        found = {survey: self._candidates(survey) for survey in surveys}
        self._keep_one_mark(found)
        proven = {spellings[0] for _, spellings in found.values() if len(spellings) == 1}
        for option, spellings in (("decimal", MARKS), ("dates", ORDERS)):
            if len(shown := proven & set(spellings)) == 1 and self.options.layout != "exported":
                self.report.inferred[option] = shown.pop()
        choices = {survey: self._choice(survey, *each, proven) for survey, each in found.items()}
        self._describe(choices)
        return choices

    def _remark(self, survey: Survey, text: str) -> None:
        self.report.remarks.append(f"Column {survey.name!r} {text}.")

    def _refusal(self, survey: Survey, cell: Cell, fault: str, hint: str) -> Exception:
        return self.report.refusal(cell, f"In column {survey.name!r}, {fault}", hint)

    def _choice(self, survey: Survey, type_: Type, spellings: Sequence[str], proven: set[str]) -> Choice:
        if type_.kind in NUMBERS:
            numbers = survey.numbers[mark := self._mark(survey, spellings, proven)]
            if (type_ := survey.expected or self._number_type(survey, numbers)) == TEXT:
                return Choice(TEXT)
            if type_.kind in FLOATING and numbers.rounded:
                raise misfit(survey.name, type_, numbers.rounded, self.report)
            if survey.either_mark or any(tally.misfits for tally in survey.numbers.values()):
                self.report.how.append(f"decimal {mark}")
            if numbers.currency:
                self._remark(survey, f"was read as numbers, without its {numbers.currency!r}")
            return Choice(type_, mark)
        if type_.kind not in TIMES:
            return Choice(type_)
        dates = survey.dates[order := self._order(survey, spellings, proven)]
        self.report.how += [f"dates {ORDERS[order]}"] * bool(dates.ordered)
        if dates.last_short:
            if not self.options.century and dates.last_short[0] > time.time_ns() // 1000 + _DECADES:
                hint = "Give the first of the 100 years that two digits stand for, as in `--century 1930`."
                raise self._refusal(survey, dates.last_short[1], f"{CELL} would be decades ahead", hint)
            self.report.how.append(f"two-digit years as {survey.century} to {survey.century + 99}")
        if dates.unzoned and type_.kind is Kind.TIMESTAMPTZ:
            self.report.remarks.append(f"Times without a zone in {survey.name!r} were taken as UTC.")
        return Choice(type_, order, fine=dates.cut)

    def _candidates(self, survey: Survey) -> _Candidates:
        if survey.remark:
            self._remark(survey, survey.remark)
        if survey.expected or survey.plainly_text:
            return self._as_expected(survey, survey.expected or TEXT)
        unquoted, at = survey.native or not self.habits.quotes_mean_text, self.report.at
        if _fitting({"": survey.booleans}) and unquoted:
            return Type(Kind.BOOLEAN), ()
        if (marks := _fitting(survey.numbers)) == ("comma",) and self.options.layout == "exported":
            return TEXT, ()
        if marks and survey.numbers[marks[0]].sure and not survey.numbers[marks[0]].code:
            if unquoted:
                return Type(Kind.DOUBLE), marks
            self._why_text(survey, "the file has its numbers as text", "double")
        elif orders := _fitting_orders(survey):
            if (dates := survey.dates[orders[0]]).code:
                self._why_text(survey, f"{at(dates.code)} may be a code or a date", "date")
            elif dates.zoned and dates.unzoned:
                self._why_text(survey, f"{at(dates.zoned)} has a time zone and {at(dates.unzoned)} has none")
            else:
                kind = Kind.TIMESTAMPTZ if dates.zoned else Kind.TIMESTAMP if dates.timed else Kind.DATE
                return Type(kind), orders
        elif not marks:
            self._remark_on_near_miss(survey)
        return TEXT, ()

    def _as_expected(self, survey: Survey, type_: Type) -> _Candidates:
        if type_.kind not in (*NUMBERS, *TIMES):
            return type_, ()
        tallies: Mapping[str, Tally] = survey.numbers if type_.kind in NUMBERS else survey.dates
        if cell := min(tallies.values(), key=lambda tally: tally.misfits).misfit:
            raise misfit(survey.name, type_, cell, self.report)
        return type_, (_fitting(tallies) if type_.kind in NUMBERS else _fitting_orders(survey)) or (*tallies,)

    def _why_text(self, survey: Survey, reason: str, type_: str = "") -> None:
        way_out = f". {type_option(survey.name, type_)} converts it" if type_ else ""
        self._remark(survey, f"is text, because {reason}{way_out}")

    def _remark_on_near_miss(self, survey: Survey) -> None:
        best = max(*survey.numbers.values(), *survey.dates.values(), survey.booleans, key=attrgetter("fits"))
        if best.misfit and best.fits >= best.misfits and not best.code:
            share = f"{best.fits:,} of its {best.fits + best.misfits:,} values are {best.KIND}"
            cause = f"{self.report.at(best.misfit)}. If that means a missing value, name it with `--null`"
            self._remark(survey, f"is text, although {share}, because of {cause}")

    def _keep_one_mark(self, found: dict[Survey, _Candidates]) -> None:
        """A file has one decimal mark, so beside 9.99, `1,2` is no number."""
        marks = {survey: each[0] for survey, (_, each) in found.items() if each in (("point",), ("comma",))}
        usual = self.options.decimal or self.earlier.decimal or ("point" if self.habits.points else "comma")
        for survey, mark in marks.items() if len(set(marks.values())) > 1 else ():
            if mark != usual and (cell := survey.numbers[usual].misfit):
                if survey.expected:
                    raise misfit(survey.name, survey.expected, cell, self.report)
                found[survey] = TEXT, ()
                reason = f"other columns have a decimal {usual} and {self.report.at(cell)} has not"
                self._why_text(survey, f"{reason}. If they are the text, use `--decimal {mark}`")

    def _mark(self, survey: Survey, marks: Sequence[str], proven: set[str]) -> str:
        if given := self.options.decimal:
            return self._obeyed(survey, survey.numbers[given], "--decimal", given)
        if len(marks) == 1 or not (cell := survey.either_mark):
            return marks[0]
        shown, earlier = proven & set(marks), self.earlier.decimal
        usual = self.habits.points if "." in cell.text else self.habits.grouping_commas
        against_custom = earlier == "comma" and self.habits.grouping_commas and "." in cell.text
        if earlier and not shown and not against_custom:
            return earlier
        # A list such as "1,2" must not turn 1.234 into a thousand where points are the custom.
        if shown == {"comma"} and not usual:
            return "comma"
        if shown == {"point"} or (usual and not shown and not earlier):
            return "point"
        hint = "Say what the file's decimal mark is, with `--decimal point` or `--decimal comma`."
        raise self._refusal(survey, cell, f"{CELL} could have a decimal mark or a thousands separator", hint)

    def _order(self, survey: Survey, orders: Sequence[str], proven: set[str]) -> str:
        if given := self.options.dates:
            return self._obeyed(survey, survey.dates[given], "--dates", given)
        year_first = survey.dates["ymd"].ordered if "ymd" in orders else None
        if not (cell := year_first or (survey.either_order if len(orders) > 1 else None)):
            return orders[0]
        if len(shown := proven & set(ORDERS) - {"ymd"}) == 1 and shown <= set(orders):
            return shown.pop()
        if (earlier := self.earlier.dates) and earlier in orders and not shown:
            return earlier
        rivals = orders if len(orders) > 1 else tuple(ORDERS)
        fault = f"dates such as {CELL} could be {' or '.join(ORDERS[order] for order in rivals)}"
        hint = f"Say which, with {' or '.join(f'`--dates {order}`' for order in rivals)}."
        raise self._refusal(survey, cell, fault, hint)

    def _obeyed(self, survey: Survey, tally: Tally, option: str, value: str) -> str:
        if tally.misfit:
            fault = f"{CELL} does not agree with `{option} {value}`, given now or for an earlier import"
            hint = f"Pass `{option} auto`, or keep the column as text with {type_option(survey.name, 'varchar')}."
            raise self._refusal(survey, tally.misfit, fault, hint)
        return value

    def _number_type(self, survey: Survey, numbers: NumberTally) -> Type:
        if not (numbers.fraction or numbers.floating):
            return TEXT if numbers.too_long else Type(Kind.LONG)
        if not numbers.rounded:
            return Type(Kind.DOUBLE)
        digits = numbers.whole + numbers.fraction
        exact = digits <= MAX_PRECISION and not numbers.floating
        type_ = decimal(widened(digits), numbers.fraction) if exact else TEXT
        self._remark(survey, f"is {type_}, because a Double would round {self.report.at(numbers.rounded)}")
        return type_

    def _describe(self, choices: Mapping[Survey, Choice]) -> None:
        remarks, markers, marked = self.report.remarks, dict[str, None](), list[str]()
        for survey, choice in choices.items():
            found = [m for m in survey.markers if m.lower() != "nan" or choice.type.kind not in FLOATING]
            if found and choice.type != TEXT:
                markers, marked = markers | dict.fromkeys(found), [*marked, survey.name]
        if marked:
            remarks.append(f"Read {listed(markers)} as missing in {named(marked)}.")
        texts = [survey for survey, choice in choices.items() if choice.type == TEXT]
        if empty := [survey.name for survey in texts if not (survey.filled or survey.expected)]:
            remarks.append(f"With no values to tell a type from, {named(empty)} became text.")
        if padded := {each.name: each.padded for each in texts if each.padded}:
            example = self.report.at(next(iter(padded.values())))
            remarks.append(f"Spaces around text such as {example} were kept, in {named(padded)}.")


def _fitting(tallies: Mapping[str, Tally]) -> tuple[str, ...]:
    return tuple(spelling for spelling, tally in tallies.items() if tally.fits and not tally.misfits)


def _fitting_orders(survey: Survey) -> tuple[str, ...]:
    """Most dates like 31/01/24 could start with the year. That is a rival only if it brings them closer together."""
    spans = {each: survey.dates[each].latest - survey.dates[each].earliest for each in _fitting(survey.dates)}
    others = tuple(order for order in spans if order != "ymd")
    return others if "ymd" in spans and any(spans[order] <= spans["ymd"] for order in others) else (*spans,)
