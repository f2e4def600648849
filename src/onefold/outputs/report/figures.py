"""The counts behind the report's headline and charts."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onefold.engines.local import Resolution
from onefold.kernels.jit import Array, in_slices
from onefold.kernels.linking import RULED
from onefold.match.doubts import Estimate
from onefold.match.entities import inside
from onefold.match.link import FAINTEST, as_odds
from onefold.outputs import summary
from onefold.outputs.words import short

_BAND_STARTS = (1, 2, 3, 4, 5, 6, 11, 21, 101, 1001)
# The score axis is in powers of ten of the odds, which spreads out the scores near 100%.
_LOWEST, _HIGHEST, _BINS_PER_POWER = -3, 4, 4
_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)


class Headline(NamedTuple):
    sources: list[str]
    records: int
    entities: int
    merged: int  # entities of several records
    doubts: int
    compared: int
    threshold: float
    estimate: Estimate
    warning: str | None


class Bin(NamedTuple):
    together: int  # pairs that ended in one entity
    apart: int


class Scores(NamedTuple):
    """Places are shares of the width of the chart."""

    bins: list[Bin]
    ticks: list[tuple[float, str]]
    threshold: float
    pairs: int


def headline(found: Resolution, sizes: Array) -> Headline:
    return Headline(
        sources=[table.name for table in found.records.tables],
        records=len(found.records),
        entities=len(sizes),
        merged=int(np.count_nonzero(sizes > 1)),
        doubts=len(found.doubts),
        compared=found.compared,
        threshold=found.model.threshold,
        estimate=found.estimate,
        warning=summary.warning(found),
    )


def overlap(found: Resolution) -> list[tuple[str, int]]:
    """Entities by the sources they are in, the most first."""
    if len(found.records.tables) == 1:
        return []
    return [
        (short(names.replace("; ", " + ") if "; " in names else f"only {names}"), entities)
        for names, entities in summary.overlap(found).most_common()
    ]


def size_bands(sizes: Array) -> list[tuple[str, int]]:
    """Entities by their number of records, up to the largest."""
    of_size = np.bincount(sizes, minlength=1)
    starts = [start for start in _BAND_STARTS if start < len(of_size)]
    return [
        (f"{start:,}" if end == start + 1 else f"{start:,}–{end - 1:,}", int(of_size[start:end].sum()))
        for start, end in zip(starts, [*starts[1:], len(of_size)], strict=False)
    ]


def scores(found: Resolution) -> Scores:
    """The pairs that scored well enough to be tried. The first and last bins take all that lie beyond them."""
    bar = max(as_odds(found.model.threshold), 10.0**_LOWEST)
    low = max(math.floor(math.log10(min(bar, 1) * FAINTEST)), _LOWEST)
    count = (_HIGHEST - low) * _BINS_PER_POWER + 1

    def place(power: Array | float) -> Array:
        return np.clip((power - low) * _BINS_PER_POWER, 0, count - 1)

    def tally(part: slice) -> Array:
        some = replace(found.linked, links=found.linked.links[part])
        odds = np.maximum(some.links["odds"], 1e-30)
        cells = place(np.log10(odds)).astype(np.int8) * 2 + ~inside(some)
        return np.bincount(cells[odds < RULED], minlength=2 * count).reshape(count, 2)

    pairs = np.sum(in_slices(tally, len(found.linked.links)), axis=0)
    ticks = {f"{100 * tick:g}%": math.log10(as_odds(tick)) for tick in _TICKS}
    return Scores(
        bins=[Bin(*row) for row in pairs.tolist()],
        ticks=[(float(place(power)) / count, label) for label, power in ticks.items() if power > low - 0.1],
        threshold=float(place(math.log10(bar))) / count,
        pairs=int(pairs.sum()),
    )
