"""Find the header among the first rows of a file or sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from onefold.notices import log

Row: TypeAlias = Sequence[str]

SAMPLE_ROWS = 100

# A number, date, phone number, email or street address: no one names a column so.
_VALUE = re.compile(r"[\W_]*\d[\d\W]*|\S+@\S+\.\w+|\d+ \w+ \w.*")
_COMMON_NAME = re.compile(
    r"((first|last|full|family|sur|company)[ _]?)?name|id|title|address|street|city|country|e-?mail|phone|company",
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
    sizes = [len(_filled(row)) for row in rows]
    start = next(index for index, size in enumerate(sizes) if size)
    for index in range(start, len(rows)):
        # Skipping a row loses it, so it takes a fuller row below that reads more like a header.
        if sizes[index] > max(sizes[:index], default=0) and index > start and _outranks(rows, index, start):
            start = index
        # A title leaves most cells empty, or holds a value such as the date of the export.
        if sizes[index] == max(sizes) or (2 * sizes[index] > max(sizes) and not _values_in(rows, index)):
            break
    has_header = _names_in(rows, start) >= _values_in(rows, start)
    return Header(rows[start] if has_header else (), rows[:start])


def _outranks(rows: Sequence[Row], index: int, above: int) -> bool:
    row, names = _filled(rows[index]), _names_in(rows, index)
    if all(cell.startswith(" ") for cell in rows[index][1:]):  # Likely one value with commas, as in "Rome, Italy".
        return sum(bool(_COMMON_NAME.fullmatch(cell)) for cell in row) > 1
    set_apart = not _filled(rows[index - 1]) and all(map(_filled, rows[index + 1 : index + 2]))
    under_one_cell = len(_filled(rows[above])) == 1 and len(row) > 2 and not any(map(_has_digit, row))
    return names >= _names_in(rows, above) and names + set_apart + under_one_cell > _values_in(rows, index)


def _names_in(rows: Sequence[Row], index: int) -> int:
    """How many cells of a row are plainly column names: common ones, or words above numbers."""
    count = 0
    for cell, below in _columns(rows, index):
        numbers = sum(map(_has_digit, below))
        count += bool(_COMMON_NAME.fullmatch(cell)) or (not _has_digit(cell) and 0 < numbers >= 0.8 * len(below))
    return count


def _values_in(rows: Sequence[Row], index: int) -> int:
    """How many cells of a row are plainly values: by their form, or because they come again in their column."""
    numbers = [int(cell) for cell in _filled(rows[index]) if cell.isdecimal() and len(cell) <= 4]
    if len(numbers) > 1 and all(after == before + 1 for before, after in pairwise(numbers)):
        return 0  # Columns that are numbered, or one for each year.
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
