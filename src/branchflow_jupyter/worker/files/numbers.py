"""How people spell numbers."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .cells import LONGEST_VALUE, Cell, Group

MARKS = {"point": ".", "comma": ","}

_SPACES_AND_SIGNS = str.maketrans("\u00a0\u202f\u2009\u2019\u2212\u2013", "   '--")
_CURRENCY = "(?P<currency>(?:US|[ACR])?[$]|[€£¥₹₩₽₺₪]|zł|Kč)"
_CURRENCY_BEFORE = re.compile(rf"(?P<before>[(+-]?){_CURRENCY} *(?P<after>.+)")
_CURRENCY_AFTER = re.compile(rf"(?P<before>.+?) ?{_CURRENCY}(?P<after>[)-]?)")
_NUMBER = {
    mark: re.compile(
        rf"(?P<sign>[-+(]?)(?P<whole>9*|9{{1,3}}(?P<group>[{other} '])999(?:(?P=group)999)*|{lakhs})"
        rf"(?:[{symbol}](?P<fraction>9+))?(?:[eE](?P<power>[-+]?9{{1,3}}))?(?P<end>[-)]?)"
    )
    for mark, symbol, other, lakhs in (("point", ".", ",", "99?(?:,99)+,999"), ("comma", ",", ".", "(?!)"))
}
_NOT_FINITE = re.compile(r"[-+]?inf(inity)?|nan", re.IGNORECASE)
_SHORTEST_PHONE_NUMBER = 7


@dataclass(frozen=True)
class NumberShape:
    negative: bool
    whole: int
    """How many digits come before the decimal mark."""
    fraction: int
    power: str
    """The shape of the exponent."""
    grouped: bool
    currency: str
    code: bool
    """More likely a code than a number, as `12E3` and `+4930123456` are."""
    doubtful: bool
    """A number only among surer ones, as `+44` and `(1)` are."""

    @property
    def template(self) -> str:
        """The shape as a program writes it."""
        fraction = "." + "9" * self.fraction if self.fraction else ""
        return f"{'-' * self.negative}{'9' * self.whole or '0'}{fraction}{self.power and 'e' + self.power}"


@lru_cache(maxsize=4096)
def number_shape(shape: str, mark: str) -> NumberShape | None:
    """What cells of this shape say, if they are numbers with that decimal mark."""
    if len(shape) > LONGEST_VALUE or "9" not in shape:
        return None
    text, currency = shape.strip().translate(_SPACES_AND_SIGNS), ""
    if priced := _CURRENCY_BEFORE.fullmatch(text) or _CURRENCY_AFTER.fullmatch(text):
        text, currency = priced["before"] + priced["after"], priced["currency"]
    match = _NUMBER[mark].fullmatch(text)
    if not match or (sign := match["sign"] + "9" + match["end"]) not in ("9", "-9", "+9", "9-", "(9)"):
        return None
    whole, fraction, power = match["whole"].count("9"), len(match["fraction"] or ""), match["power"] or ""
    grouped = whole < len(match["whole"])
    if not (whole or fraction) or (power and grouped):
        return None
    bare = not (fraction or currency)
    phone = sign == "+9" and whole >= _SHORTEST_PHONE_NUMBER and match["group"] in (None, " ")
    address = match["group"] == "." and match["whole"].count(".") == 3
    code = bare and (phone or power.isdigit())
    doubtful = bare and (sign not in ("9", "-9") or "9 9" in shape or address)
    return NumberShape(sign not in ("9", "+9"), whole, fraction, power, grouped, currency, code, doubtful)


def not_finite(shape: str) -> float | None:
    return float(shape) if _NOT_FINITE.fullmatch(shape.strip()) else None


def first_rounded(group: Group, number: NumberShape, floating: type[np.floating]) -> Cell | None:
    """The first cell with digits that a floating-point number would not give back."""
    if number.whole + number.fraction <= np.finfo(floating).precision and not number.power:
        return None
    texts = group.respelled(number.template)
    printed = texts.cast(pa.from_numpy_dtype(floating)).cast(pa.string())
    unsure = pc.indices_nonzero(pc.not_equal(printed, texts))
    rows, written, back = (each.to_pylist() for each in (unsure, texts.take(unsure), printed.take(unsure)))
    lost = (row for at, row in enumerate(rows) if _is_rounded(floating, Decimal(written[at]), back[at]))
    return next((group.cells.cell(int(group.rows[row])) for row in lost), None)


def _is_rounded(floating: type[np.floating], written: Decimal, printed: str) -> bool:
    """`0.10000000000000001` is not: it is the double 0.1, as a program prints it to 17 digits."""
    if written == Decimal(printed):
        return False
    return written != Decimal(f"{float(floating(printed)):.{len(written.as_tuple().digits) - 1}e}")
