"""Work out from its first lines how delimited text is laid out."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise

from onefold.errors import OnefoldError
from onefold.sources import limits
from onefold.sources.headers import SAMPLE_ROWS, Header, find_header

# The separator of a file with one column. It is a control character that text does not hold.
NO_SEPARATOR = "\x1f"
_SEPARATORS = "\t;|,"
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Layout:
    separator: str
    spaced: bool  # Whether a space follows each separator, as in a typed file.
    header: Header
    width: int
    skip: int  # Lines before the first record.


def find_layout(lines: Iterable[str], label: str) -> Layout:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    blank, sample = _sample(lines)
    if stated := re.fullmatch(r'"?sep=([\t -~])"?[,;]*\s*', sample[0] if sample else ""):  # Excel's hint.
        return _layout(sample[1:], stated[1], blank + 1, label)
    for separator in _likely_separators(sample):
        layout = _layout(sample, separator, blank, label)
        # Under a header of one cell, the separators belong to the values, as in "Smith, Ann".
        if layout.width > 1:
            return layout
    return _layout(sample, NO_SEPARATOR, blank, label)


def _sample(lines: Iterable[str]) -> tuple[int, list[str]]:
    """How many blank lines come first, and the lines that follow."""
    lines = iter(lines)
    for blank, line in enumerate(lines):
        if line.strip():
            return blank, [line, *islice(lines, SAMPLE_ROWS)]
    return 0, []


def _likely_separators(sample: list[str]) -> list[str]:
    """Best first: a separator is in most lines, as often in each, and is seldom followed by a space as in prose."""
    lines = [line for line in _QUOTED.sub("_", "".join(sample)).splitlines() if line.strip()]

    def rank(separator: str) -> tuple[int, int]:
        counts = Counter(count for line in lines if (count := line.count(separator)))
        usual, times = counts.most_common(1)[0]
        tight = sum(line.count(separator) > line.count(separator + " ") for line in lines)
        return counts.total() + times + tight, usual

    present = [separator for separator in _SEPARATORS if any(separator in line for line in lines)]
    return sorted(present, key=rank, reverse=True)


def _layout(sample: list[str], separator: str, skipped: int, label: str) -> Layout:
    reader = csv.reader(sample, delimiter=separator)
    rows, ends = [], [0]
    try:
        for row in reader:
            limits.check_columns(len(row), label)
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        raise cell_too_long(label, skipped + ends[-1] + 1) from None
    if not any(cell.strip() for row in rows for cell in row):
        raise OnefoldError(f"{label} is empty. It needs at least a header row.")
    header = find_header(rows)
    top = len(header.titles)
    for start, end in pairwise(ends[: top + 2]):
        if end - start > 1 and not _is_well_quoted(sample[start:end], separator):
            raise unclosed_quote(label, skipped + start + 1)
    spaced = len(rows[top]) > 1 and all(cell.startswith(" ") for cell in rows[top][1:])
    if spaced and header.names:
        names = next(csv.reader(sample[ends[top] :], delimiter=separator, skipinitialspace=True))
        header = Header(names, header.titles)
    return Layout(separator, spaced, header, len(header.names or rows[top]), skipped + ends[header.rows])


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    try:
        next(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        return False
    return True


def unclosed_quote(label: str, line: int) -> OnefoldError:
    return OnefoldError(
        f'{label}, line {line}, opens a quote (") that is not closed at the end of its cell. Close or remove it.'
    )


def cell_too_long(label: str, line: int) -> OnefoldError:
    return OnefoldError(
        f"{label}, line {line}, starts a cell of more than {limits.CELL_BYTES // 10**6} MB. "
        'Shorten it, or close its quote (").'
    )
