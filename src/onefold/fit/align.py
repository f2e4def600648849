"""Line up fields that different sources name differently."""

from collections.abc import Sequence
from itertools import combinations

import polars as pl

from onefold.fields import KINDS
from onefold.fit.arrange import STANDARD, WORDY
from onefold.match.table import Table
from onefold.model import Reading

Readings = list[list[Reading]]  # for each source
MOST_VALUES = 50_000


def _vocabulary(tables: Sequence[Table], readings: Readings, name: str) -> pl.Series:
    """A field's clean values, or for text its words. Of many values, those with the smallest hashes."""
    found = []
    for table, own in zip(tables, readings, strict=True):
        for reading in own:
            if reading.field == name:
                column = table.columns[reading.columns[0]]
                values = column.values.gather(column.hashes.argsort()[:MOST_VALUES])
                clean = KINDS[reading.kind].clean(values, reading.style)[reading.kind]
                found.append(clean.str.split(" ").explode() if reading.kind in WORDY else clean)
    return pl.concat(found).drop_nulls().unique()


def _stems(name: str) -> set[str]:
    return {word[:4] for word in name.split("_")} - {"id", "no", "numb", "code", "name", "date", "of"}


def align(tables: Sequence[Table], readings: Readings, stated: set[str]) -> Readings:
    """Join fields of one kind that no source has both of, if their values or headers say they are the same."""
    holders: dict[str, set[int]] = {}
    kinds: dict[str, str] = {}
    for at, own in enumerate(readings):
        for reading in own:
            holders.setdefault(reading.field, set()).add(at)
            kinds[reading.field] = reading.kind
    loose = sorted(
        name for name in holders if len(holders[name]) < len(tables) and kinds[name] not in (*STANDARD, "region")
    )
    family = {name: "name" if kinds[name] in WORDY[:2] else kinds[name] for name in loose}
    pairs = [(a, b) for a, b in combinations(loose, 2) if family[a] == family[b] and not holders[a] & holders[b]]
    vocabularies = {name: _vocabulary(tables, readings, name) for name in {name for pair in pairs for name in pair}}

    def likeness(a: str, b: str) -> float:
        x, y = vocabularies[a], vocabularies[b]
        overlap = len(x.filter(x.is_in(y.implode()))) / max(1, (len(x) * len(y)) ** 0.5)
        rivals = sum(a in pair or b in pair for pair in pairs) - 1
        hinted = bool(_stems(a) & _stems(b)) or not rivals
        if kinds[a] == "identifier":
            return overlap * 5 + hinted * (overlap > 0)
        # Small numbers overlap whatever they count.
        return overlap * (kinds[a] != "number") + 0.4 * hinted + 0.1 * (overlap > 0.1 or family[a] == "name")

    pairs = [(b, a) if b in stated else (a, b) for a, b in pairs if not {a, b} <= stated]
    renamed: dict[str, str] = {}
    for score, a, b in sorted(((likeness(a, b), a, b) for a, b in pairs), reverse=True):
        a, b = renamed.get(a, a), renamed.get(b, b)
        if score >= 0.5 and not holders[a] & holders[b]:
            holders[a] |= holders[b]
            renamed = {old: a if new == b else new for old, new in renamed.items()} | {b: a}
    return [
        [r.but(field=renamed[r.field], kind=kinds[renamed[r.field]]) if r.field in renamed else r for r in own]
        for own in readings
    ]
