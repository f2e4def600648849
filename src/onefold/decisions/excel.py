"""What a spreadsheet does to an id between opening a file and saving it."""

import re
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(?P<exponent>E[+-]?\d{1,3})?", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# As an id is read (3-12, MAR1) and as it is saved (12-Mar, 3/12/2024, 12. Mrz).
_READ_AS_DATE = re.compile(rf"\d{{1,4}}([-/.:]\d{{1,4}}){{1,2}}|\d*[- ]?{_MONTH}[- ]?\d*", re.IGNORECASE)
_SAVED_AS_DATE = re.compile(
    r"\d{1,4}([-/.:]\d{1,4}){2}( .*)?|\d\d?[-. ]+[^\W\d]{3,4}\.?(-\d+)?|[^\W\d]{3,4}\.?[- ]\d\d"
)
_DIGITS = 15  # that a spreadsheet keeps of a number


def may_have_been(saved: str, original: str) -> bool:
    """Whether `saved` is `original`, or what a spreadsheet makes of it: 007 as 7, a long number as 1.2E+15."""
    saved, original = saved.strip(), original.strip()
    if saved == original or saved == original.upper() in ("TRUE", "FALSE"):
        return True
    shown = _NUMBER.fullmatch(saved.replace(",", "."))
    if shown and _NUMBER.fullmatch(original):
        number = Decimal(shown[0])
        digits = len(number.as_tuple().digits) if shown["exponent"] else _DIGITS
        return number in (Context(digits, way).create_decimal(original) for way in (ROUND_DOWN, ROUND_HALF_UP))
    dated = _READ_AS_DATE.fullmatch(original) and _SAVED_AS_DATE.fullmatch(saved)
    return bool(dated) and _shape(saved) != _shape(original)


def _shape(text: str) -> str:
    """An id that was changed by hand keeps its shape, and one that became a date does not."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))
