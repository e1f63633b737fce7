"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Number = int | float

UNITS = "$€£¥%"  # the signs that a number may carry even when it is read strictly
LONGEST_EXACT = 2**53  # a float holds every integer up to this

_MOST_DIGITS = 4000  # Python refuses to convert a few more
_POWER = re.compile(r"\d[¹²³⁰-₉]")  # a raised or lowered sign after a digit
_ZERO_PADDED = re.compile(r"^0\d+$", re.MULTILINE)
_NUMBER = {
    point: re.compile(
        rf"(?P<sign>[-+]?)[$€£¥]? ?(?P<digits>(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+|(?=[{point}]\d))"
        rf"(?:[{point}]\d*)?(?:e[-+]?\d+)?|inf(?:inity)?) ?[{UNITS}\"]?",
        re.IGNORECASE,
    )
    for point, group in (".,", ",.")
}
_SIGN = re.compile(f'[{UNITS}"]')
# Only money stands before a number. Any other word there makes a label, as in "ward 7".
_CURRENCY = (
    r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₦₱฿]|(?:Rs|Rp|RM|kr|Fr)\.?"
    r"|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|AED|SGD|HKD"
)
_QUANTITY = re.compile(
    rf"(?P<bound>[<>≤≥]=?)? ?(?P<sign>[-+]?)(?P<currency>{_CURRENCY})? ?"
    r"(?P<digits>[-+]?[.,]?\d(?:[\d.,]|[ ']\d{3})*+(?:[eE][-+]?\d+)?) ?"
    rf"(?P<unit>(?:[^\W\d¹²³⁰-₉]|[°/{UNITS}\"])[^\d\s]{{0,9}}?(?:(?<=m)[23])?)?(?P<last>[-+]?)"
)
_BEYOND_BOUND = 3  # `>100` is 100.001: so many digits past the last one written


class Quantity(NamedTuple):
    """The parts of `72 kg`, `Rs 450`, `<0.5`, `90+`, or an accountant's `(12.50)` and `1.3-`."""

    digits: str  # with the sign
    unit: str = ""
    side: int = 0  # 1 if the value lies above the digits, and -1 if below


def is_zero_padded(texts: Iterable[str]) -> bool:
    """Whether some are written like 007, which makes them codes and not numbers."""
    return _ZERO_PADDED.search("\n".join(texts)) is not None


def _plain(text: str) -> str:
    if text.isascii() or _POWER.search(text):  # In its plain form, 10³ would be 103.
        return text
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def parse_number(text: str, point: str = ".") -> Number | None:
    """A number, perhaps with grouped thousands, a currency or a percent sign."""
    if len(text) > _MOST_DIGITS or not (match := _NUMBER[point].fullmatch(_plain(text))):
        return None
    digits = re.sub("[, ']" if point == "." else "[. ']", "", match["digits"]).replace(",", ".")
    whole, _, fraction = digits.partition(".")
    if whole.isdecimal() and not fraction.strip("0"):  # As a float, a long one would be rounded.
        return int(match["sign"] + whole)
    return float(match["sign"] + digits)


def any_number(text: str) -> Number | None:
    """The number, with whichever decimal mark it is written."""
    number = parse_number(text)
    return parse_number(text, ",") if number is None else number


def other_mark(point: str) -> str:
    return "," if point == "." else "."


def sign_in(text: str) -> str:
    """The first currency or percent sign in a text, if any."""
    return match[0] if (match := _SIGN.search(text)) else ""


def unit_key(unit: str) -> str:
    """What units are compared by. `Kg` is `kg` and `mL` is `ml`, but milli is not mega."""
    return unit[0] + unit[1:].lower() if unit.startswith("M") else unit.lower()


def split_quantity(text: str) -> Quantity:
    """The parts of a quantity. Any other text comes back whole as `digits`."""
    text = _plain(text)
    is_debit = text.startswith("(") and text.endswith(")")
    match = _QUANTITY.fullmatch(text[1:-1] if is_debit else text)
    if not match or (match["currency"] and match["unit"]):
        return Quantity(text)
    sign = match["sign"] + "-" * (match["last"] == "-") + "-" * is_debit  # Two signs make no number.
    side = 1 if match["last"] == "+" else {">": 1, "<": -1}.get(match["bound"], 0)
    unit = (match["currency"] or match["unit"] or "").removesuffix(".")
    return Quantity(sign + match["digits"], unit, side)


def looks_numeric(text: str) -> bool:
    """Whether a text is a number or a quantity, in any notation."""
    return any_number(split_quantity(text).digits) is not None


def just_beyond(number: Number, side: int) -> Number:
    """A value between a bound and any measurement that is written about as precisely."""
    exact = Decimal(repr(number))
    step = Decimal(side).scaleb(min(0, int(exact.normalize().as_tuple().exponent)) - _BEYOND_BOUND)
    return float(exact + step)


def simplest(numbers: NDArray[Any]) -> NDArray[Any]:
    """Sorted numbers as integers, and moments as days, if that loses nothing."""
    if numbers.dtype.kind == "M" and (numbers == (days := numbers.astype("datetime64[D]"))).all():
        return days
    if numbers.dtype.kind != "f" or not len(numbers) or not float(numbers[len(numbers) // 2]).is_integer():
        return numbers
    within = float(numbers[0]) >= -LONGEST_EXACT and float(numbers[-1]) <= LONGEST_EXACT
    return numbers.astype(np.int64) if within and (numbers % 1 == 0).all() else numbers
