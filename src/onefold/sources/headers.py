"""Find the header among the first rows of a file or sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from onefold.notices import log

Row: TypeAlias = Sequence[str]

SAMPLE_ROWS = 100

# A number, date, phone number, email or street address: no one names a column so.
_VALUE = re.compile(r"[\W_]*\d[\d\W]*|\S+@\S+\.\w+|\d+ \w+ \w.*")
_COMMON_NAME = re.compile(
    r"((first|last|full|given|family|sur|company)[ _]?)?name|id|title|address|street|city|country|e-?mail|phone|company",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    names: Row  # Empty when the table has no header.
    titles: Sequence[Row]  # The rows above it.

    @property
    def rows(self) -> int:
        """How many rows come before the first record."""
        return len(self.titles) + bool(self.names)

    def announce(self, label: str) -> None:
        if titles := [" ".join(_filled(row))[:60] for row in self.titles if _filled(row)]:
            log.warning("%s: skipped the title above the header: %s", label, " / ".join(titles))
        if not self.names:
            log.warning("%s has no header row, so its first row is a record and its columns are numbered.", label)


def find_header(rows: Sequence[Row]) -> Header:
    """The header is the first row that is neither blank nor a title. `rows` must hold some text."""
    first = next(index for index, row in enumerate(rows) if _filled(row))
    width = max(len(_filled(row)) for row in rows)
    # The first row that is about as full as the fullest. A title leaves most cells empty.
    full = next(index for index, row in enumerate(rows) if 2 * len(_filled(row)) > width)
    start = first
    for index in range(first + 1, full + 1):
        if _is_header_under_title(rows, index) and _names_in(rows, index) >= _names_in(rows, start):
            start = index
    votes = _names_in(rows, start) - _values_in(rows, start)
    return Header(rows[start] if votes >= 0 else (), rows[:start])


def _is_header_under_title(rows: Sequence[Row], index: int) -> bool:
    """Skipping a row loses it, so this takes evidence: the row is fuller than those above and reads as a header."""
    if len(_filled(rows[index])) <= max(len(_filled(row)) for row in rows[:index]):
        return False
    set_apart = not _filled(rows[index - 1])
    return _names_in(rows, index) + set_apart > _values_in(rows, index)


def _names_in(rows: Sequence[Row], index: int) -> int:
    """How many cells of a row are plainly column names: common ones, or words above numbers."""
    count = 0
    for cell, below in _columns(rows, index):
        numbers = sum(map(_has_digit, below))
        count += bool(_COMMON_NAME.fullmatch(cell)) or (not _has_digit(cell) and 0 < numbers >= 0.8 * len(below))
    return count


def _values_in(rows: Sequence[Row], index: int) -> int:
    """How many cells of a row are plainly values: by their form, or because they come again in their column."""
    if list(rows[index]) == [str(number) for number in range(len(rows[index]))]:
        return 0  # How pandas names columns.
    return sum(bool(_VALUE.fullmatch(cell[:100])) or cell in below for cell, below in _columns(rows, index))


def _columns(rows: Sequence[Row], index: int) -> list[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells under it."""
    below = [row for row in rows[index + 1 :] if row != rows[index]]
    return [
        (cell.strip(), _filled([row[column] for row in below if column < len(row)]))
        for column, cell in enumerate(rows[index])
        if cell.strip()
    ]


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _has_digit(cell: str) -> bool:
    return re.search(r"[\d@]", cell) is not None
