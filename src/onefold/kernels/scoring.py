"""From two records to the odds that they are one thing.

Each field gives a likelihood ratio against two strangers. Fields that say the same thing form a group and count
about once. A match must then beat strangers and also every kind of look-alike, such as a relative, who shares each
group with some chance.
"""

import math
from typing import NamedTuple

import numpy as np

from onefold.kernels.jit import Array, helper, inline, kernel, prefetch, wide
from onefold.kernels.levels import CONTAINED, DIFFERS, MISSING, SWAPPED, WORDS, Values, level_of, text_of, word_levels
from onefold.kernels.strings import edits

FIELD = np.dtype(
    [
        ("comparison", "i8"),
        ("partner", "i8"),  # the field that this one's values get typed into by mistake, or -1
        ("suffices", "?"),  # whether its group can make a match with no other
        ("lasting", "?"),  # whether a thing keeps its value, so that a difference must be a slip
        ("has_shares", "?"),
        ("follows_words", "?"),  # the field before is the same text by WORDS, which finds CONTAINED on the way
        ("ends_group", "?"),
    ],
    align=True,
)
# The ratio is divided by the values' frequency, or by the least share if that is more. So 1 turns frequencies off.
LEVEL = np.dtype([("ratio", "f8"), ("least_share", "f8")], align=True)
TELLING = 3  # the ratio from which a group counts as support


class Scorer(NamedTuple):
    """A model and the records' values, as arrays. The fields of a group are adjacent."""

    codes: Array  # node x field: a place in `values`, or -1
    values: Values
    fields: Array  # of FIELD
    levels: Array  # field x level, of LEVEL
    priors: Array  # odds against strangers: of a match, then of each look-alike
    sharing: Array  # look-alike x field: the chance of sharing the group that this field ends
    needs_support: bool


@inline
def _says_no(level: int) -> bool:
    return level == DIFFERS or level == MISSING


@helper
def _swap_share(values: Values, a: int, b: int) -> float:
    """The larger frequency of two values from different fields if they agree, else -1."""
    if a < 0 or b < 0:
        return -1.0
    x, y = text_of(values, a), text_of(values, b)
    agree = len(x) > 1 and edits(x, y) <= (len(x) > 4)
    return float(max(values.entries[a]["share"], values.entries[b]["share"])) if agree else -1.0


@helper
def compare_nodes(scorer: Scorer, left: int, right: int, levels: Array, shares: Array) -> None:
    """The level of each field for two nodes, and the larger frequency of its two values."""
    values, own, other = scorer.values, scorer.codes[left], scorer.codes[right]
    contained = MISSING
    for field in range(len(levels)):
        spec, a, b = scorer.fields[field], wide(own[field]), wide(other[field])
        if a < 0 or b < 0:
            level = MISSING
        elif spec["comparison"] == WORDS:
            level, contained = word_levels(values, a, b)
        elif spec["comparison"] == CONTAINED:
            level = contained if spec["follows_words"] else word_levels(values, a, b)[1]
        else:
            level = level_of(values, spec["comparison"], a, b)
        levels[field], shares[field] = level, 0
        if spec["has_shares"] and level != MISSING and level != DIFFERS:
            shares[field] = max(values.entries[a]["share"], values.entries[b]["share"])
        partner = spec["partner"]
        if 0 <= partner < field and _says_no(level) and _says_no(levels[partner]) and own[partner] != other[partner]:
            c, d = wide(own[partner]), wide(other[partner])
            forward, backward = _swap_share(values, a, d), _swap_share(values, b, c)
            # When only one value has moved, only one of the two fields may count it.
            if max(forward, backward) >= 0:
                levels[field], shares[field] = SWAPPED, max(forward, backward)
            if min(forward, backward) >= 0:
                levels[partner], shares[partner] = SWAPPED, min(forward, backward)


@inline
def ratio_of(scorer: Scorer, field: int, level: int, share: float) -> float:
    entry = scorer.levels[field, level]
    return entry["ratio"] / max(share, entry["least_share"])


@inline
def odds_of(scorer: Scorer, ratios: Array, terms: Array) -> float:
    """The odds of a match. Leaves each class's likelihood in `terms`, and each group's ratio at its last field."""
    for rank in range(len(terms)):
        terms[rank] = scorer.priors[rank]
    best = worst = product = 1.0
    start = support = 0
    for field in range(len(ratios)):
        ratio = ratios[field]
        best, worst, product = max(best, ratio), min(worst, ratio), product * ratio
        if scorer.fields[field]["ends_group"]:
            # The strongest evidence each way counts in full, the rest a quarter.
            ratio = best * worst
            if field > start:
                ratio *= math.sqrt(math.sqrt(product / ratio))
            ratios[field] = ratio
            terms[0] *= ratio
            support += (ratio > TELLING) * (1 + scorer.fields[field]["suffices"])
            for rank in range(1, len(terms)):
                terms[rank] *= 1 + scorer.sharing[rank - 1, field] * (ratio - 1)
            best = worst = product = 1.0
            start = field + 1
    against = 1.0
    for rank in range(1, len(terms)):
        against += terms[rank]
    odds = float(terms[0] / against)
    # A given name or a birth date alone is never a match, however rare it seems.
    return odds if support > 1 or not scorer.needs_support else min(odds, 0.5)


@inline
def look_ahead(scorer: Scorer, far: int, near: int, next_up: int) -> None:
    """Waiting for memory costs more than comparing, so a node's row, entries and text are each sent for early."""
    prefetch(scorer.codes, far)
    for field in range(len(scorer.fields)):
        prefetch(scorer.values.entries, max(scorer.codes[near, field], 0))
        if scorer.codes[next_up, field] >= 0:
            prefetch(scorer.values.text, scorer.values.entries[scorer.codes[next_up, field]]["start"])


@kernel
def compare_pairs(scorer: Scorer, left: Array, right: Array, levels: Array, shares: Array) -> None:
    for pair in range(len(left)):
        if pair + 6 < len(left):
            look_ahead(scorer, right[pair + 6], right[pair + 4], right[pair + 2])
            if left[pair + 2] != left[pair + 1] or left[pair + 4] != left[pair + 3]:
                look_ahead(scorer, left[pair + 6], left[pair + 4], left[pair + 2])
        compare_nodes(scorer, wide(left[pair]), wide(right[pair]), levels[pair], shares[pair])


@kernel
def weigh_pairs(scorer: Scorer, levels: Array, shares: Array, ratios: Array, terms: Array, odds: Array) -> None:
    for pair in range(len(odds)):
        for field in range(len(scorer.fields)):
            ratios[pair, field] = ratio_of(scorer, field, levels[pair, field], shares[pair, field])
        odds[pair] = odds_of(scorer, ratios[pair], terms[pair])
