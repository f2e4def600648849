"""Rival pairs: a record can match at most one record of a duplicate-free source."""

import numpy as np

from onefold.kernels.jit import Array
from onefold.match.derive import pack, unpack

ROUNDS = 30


def _seats(sides: Array, own: Array, other: Array) -> Array:
    """Number the seats that pairs compete for. A pair with a record of any other source has a seat to itself."""
    seats = np.where(sides[other] >= 0, pack(own, sides[other]), -1 - np.arange(len(own)))
    return np.unique(seats, return_inverse=True)[1]


def _rivals(seats: Array, claims: Array) -> Array:
    """For each pair, the sum of the other claims on its seat."""
    strongest = np.zeros(seats.max() + 1)
    np.maximum.at(strongest, seats, claims)
    leads = claims == strongest[seats]
    # The strongest claims are summed apart, since subtracting one from a total would lose the rest to rounding.
    rest, leaders = np.bincount(seats, claims * ~leads)[seats], np.bincount(seats, leads)[seats]
    others: Array = rest - claims * ~leads + (leaders - leads) * strongest[seats]
    return others


def contest(sides: Array, pairs: Array, odds: Array, rounds: int = ROUNDS) -> Array:
    """Each pair's odds given its rivals, by belief propagation. A rival that is wanted elsewhere counts for little."""
    left, right = unpack(pairs)
    if not (len(pairs) and (sides >= 0).any()):
        return odds
    seats = _seats(sides, np.concatenate([left, right]), np.concatenate([right, left]))
    both = np.tile(odds.astype(float), 2)
    pressure = np.ones(len(both))
    for _ in range(rounds):
        pressure = np.sqrt(pressure * (1 + _rivals(seats, both / np.roll(pressure, len(pairs)))))
    contested: Array = odds / (pressure[: len(pairs)] * pressure[len(pairs) :])
    return contested
