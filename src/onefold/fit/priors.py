"""What is believed about a field before any data is seen. This is what lets a six-row file work."""

import numpy as np

from onefold.fields import KINDS
from onefold.kernels import levels as lv
from onefold.kernels.jit import Array
from onefold.match.compare import Slot

GRADE = np.linspace(0, 1, lv.GRADES)
PRIOR_PAIRS = 30  # how many observed pairs these beliefs are worth


def among_matches(slot: Slot) -> Array:
    """The chance of each level for two records of one thing."""
    kind, chances = KINDS[slot.field.kind], np.zeros(lv.LEVELS)
    slips = max(1 - kind.agrees - kind.differs, 0.02)
    if slot.comparison.graded:
        rising, falling = np.exp(5 * GRADE[:-1]), np.exp(-5 * GRADE[:-1])
        chances[lv.FIRST_GRADE :] = (
            *(slips * rising / rising.sum() + kind.differs * falling / falling.sum()),
            kind.agrees,
        )
    else:
        for code, level in slot.comparison.levels.items():
            chances[code] = slips * level.slips
        chances[lv.EXACT], chances[lv.DIFFERS] = kind.agrees, kind.differs
    return chances / float(chances.sum())


def among_strangers(slot: Slot, exact: float) -> Array:
    """The chance of each level for two records picked at random, given the chance that they agree exactly."""
    chances = np.zeros(lv.LEVELS)
    if slot.comparison.graded:
        chances[lv.FIRST_GRADE :] = exact**GRADE
        return chances / float(chances.sum())
    for code, level in slot.comparison.levels.items():
        chances[code] = min(exact * level.chance, 0.05) if code != lv.EXACT else exact
    chances[lv.DIFFERS] = max(1 - exact, 0.01)
    return chances


def as_weights(slot: Slot, bits: Array) -> dict[str, float]:
    return {level.name: round(float(np.clip(bits[code], -24, 30)), 2) for code, level in slot.comparison.levels.items()}
