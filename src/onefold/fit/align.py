"""Line up fields that different sources name differently."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import permutations

import polars as pl

from onefold.fields import KINDS
from onefold.fields.spelling import LONGEST
from onefold.fit.arrange import STANDARD, WORDY
from onefold.match.table import Table
from onefold.model import Reading

Readings = list[list[Reading]]  # for each source
MOST_VALUES = 20_000
UNSURE = ("category", "text", "number", "identifier")  # what a column is taken for when its header is unknown


def _vocabulary(tables: Sequence[Table], readings: Readings, name: str, kind: str) -> pl.Series:
    """A field's values cleaned as a kind, or for text their words. Of many values, those with the smallest hashes."""
    found = []
    for table, own in zip(tables, readings, strict=True):
        for reading in own:
            if reading.field == name:
                column = table.columns[reading.columns[0]]
                values = column.values.gather(column.hashes.argsort()[:MOST_VALUES]).str.head(LONGEST)
                clean = KINDS[kind].clean(values, reading.style if kind == reading.kind else None)[kind]
                found.append(clean.str.split(" ").explode() if kind in WORDY else clean)
    return pl.concat(found).drop_nulls().unique()


def _stems(name: str) -> set[str]:
    return {word[:4] for word in name.split("_")} - {"id", "no", "numb", "code", "name", "date", "of"}


def _could_join(kind: str, other: str) -> bool:
    """Whether a field of one kind could take in a field of another."""
    if kind in STANDARD:
        return other in UNSURE and bool(KINDS[kind].comparisons)
    return kind == other or {kind, other} <= {"title", "organisation"} or {kind, other} <= {"category", "text"}


def align(tables: Sequence[Table], readings: Readings, stated: set[str]) -> Readings:
    """Join fields that no source has both of, if their values or headers say they are the same."""
    holders: dict[str, set[int]] = {}
    kinds: dict[str, str] = {}
    for at, own in enumerate(readings):
        for reading in own:
            holders.setdefault(reading.field, set()).add(at)
            kinds[reading.field] = reading.kind
    pairs = [
        (a, b)
        for a, b in permutations(sorted(holders), 2)
        if not holders[a] & holders[b] and b not in stated and _could_join(kinds[a], kinds[b])
    ]
    vocabulary = cache(partial(_vocabulary, tables, readings))

    def likeness(a: str, b: str) -> float:
        kind = kinds[a]
        x, y = vocabulary(a, kind), vocabulary(b, kind)
        overlap = len(x.filter(x.is_in(y.implode()))) / max(1, (len(x) * len(y)) ** 0.5)
        if kind in STANDARD:
            return 2 * overlap * (kind not in ("age", "unit"))
        rivals = {name for pair in pairs if {a, b} & set(pair) and kinds[pair[0]] not in STANDARD for name in pair}
        hinted = bool(_stems(a) & _stems(b)) or len(rivals) == 2
        if kind == "identifier":
            return overlap * 5 + hinted * (overlap > 0)
        # Small numbers overlap whatever they count.
        return overlap * (kind != "number") + 0.4 * hinted + 0.1 * (overlap > 0.1 or kind in ("title", "organisation"))

    renamed: dict[str, str] = {}
    for score, a, b in sorted(((likeness(a, b), a, b) for a, b in pairs), reverse=True):
        a, b = renamed.get(a, a), renamed.get(b, b)
        if score >= 0.5 and not holders[a] & holders[b]:
            holders[a] |= holders[b]
            renamed = {old: a if new == b else new for old, new in renamed.items()} | {b: a}

    def moved(reading: Reading) -> Reading:
        name = renamed.get(reading.field, reading.field)
        return reading.but(field=name, kind=kinds[name], style=reading.style if kinds[name] == reading.kind else None)

    return [[moved(reading) if reading.field in renamed else reading for reading in own] for own in readings]
