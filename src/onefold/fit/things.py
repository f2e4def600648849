"""Weights for organisations, products and texts.

What such a record is mistaken for is a similar thing, not a stranger, and its fields say overlapping things. So the
weights come from a logistic regression over the bucketed pairs, which starts from a belief and is taught by rivalry.
"""

import math

import numpy as np

from onefold.fields import KINDS
from onefold.fit import priors
from onefold.fit.sample import one_to_one_boost
from onefold.kernels import levels as lv
from onefold.kernels.jit import Array
from onefold.match.compare import Comparer, Slot
from onefold.match.contest import contest
from onefold.match.derive import unpack
from onefold.match.link import Answers
from onefold.match.nodes import Nodes
from onefold.model import Model

KNOTS = np.array([0, 0.25, 0.5, 0.75, 0.95, 1])
ROUNDS = 10
SAMPLE = 150_000
STIFFNESS = 1.0
P = dict(grams=6, words=5, contained=8, c0=0.8, g0=0.5, w0=0.5, num=1.0, sec=1.0, prior=0.0, rec=0.5)


def starting_bits(slot: Slot, naming: float) -> Array:
    """`naming` is the field's part in naming the thing: 0 if it only describes it."""
    kind, name, grade = KINDS[slot.field.kind], slot.comparison.name, priors.GRADE
    bits = np.zeros(lv.LEVELS)
    if naming:
        slope, even = {"grams": (P["grams"], P["g0"]), "words": (P["words"], P["w0"]), "contained": (P["contained"], P["c0"])}.get(name, (19, 0.65))
        bits[lv.FIRST_GRADE :] = naming * slope * (grade - even)
    elif slot.comparison.graded:
        bits[lv.FIRST_GRADE :] = P["sec"] * kind.strength * (2 * grade - 0.8)
    elif name == "numbers":
        bits[[lv.EXACT, lv.PARTIAL, lv.NEAR, lv.SIMILAR, lv.DIFFERS]] = np.array([0.5, -1, -1, -6, -7]) * P["num"]
    else:
        bits[[lv.EXACT, lv.ALIAS, lv.SWAPPED]] = kind.strength
        bits[[lv.TYPO, lv.PARTIAL]] = kind.strength * (0.8 if name in ("street", "name") else 0.2)
        bits[[lv.DIFFERS, lv.SIMILAR, lv.NEAR, lv.RIVAL]] = -0.6 * kind.strength
        bits[lv.SIMILAR] *= name not in ("street", "name")
        bits *= P["sec"]
    return bits


def _basis(slot: Slot) -> Array:
    """Level x parameter. Grades share a few parameters, which keeps their weights smooth."""
    if not slot.comparison.graded:
        return np.eye(lv.LEVELS)[:, list(slot.comparison.levels)]
    basis = np.zeros((lv.LEVELS, len(KNOTS)))
    for knot in range(len(KNOTS)):
        basis[lv.FIRST_GRADE :, knot] = np.interp(priors.GRADE, KNOTS, np.arange(len(KNOTS)) <= 0) if knot == 0 else np.interp(priors.GRADE, KNOTS, np.arange(len(KNOTS)) >= knot)
    basis[lv.FIRST_GRADE :, 0] = 1
    return basis


def _with_bits(model: Model, slots: list[Slot], bits: list[Array], prior: float) -> Model:
    weights: dict[str, dict[str, dict[str, float]]] = {}
    for slot, own in zip(slots, bits, strict=True):
        weights.setdefault(slot.field.name, {})[slot.comparison.name] = priors.as_weights(slot, own)
    fields = tuple(field.but(weights=weights[field.name]) for field in model.fields)
    return model.but(fields=fields, prior=round(prior, 2))


def fit_weights(model: Model, nodes: Nodes, comparer: Comparer, candidates: Array, answers: Answers) -> Model:
    slots = comparer.slots
    has_record = any(field.kind == "record" for field in model.fields)
    naming = {"title": 1 - P["rec"] * has_record, "organisation": 1 - P["rec"] * has_record, "record": P["rec"]}
    start = [starting_bits(slot, naming.get(slot.field.kind, 0)) for slot in slots]
    model = _with_bits(model, slots, start, P["prior"])
    if not (nodes.sides >= 0).all() or len(candidates) < 50:
        return model

    levels, shares = comparer.levels(candidates)
    offset = sum(bits[levels[:, at]] for at, bits in enumerate(start)) + P["prior"]
    left, right = unpack(candidates)
    keep = np.zeros(len(candidates), bool)
    import polars as pl
    df = pl.DataFrame({"l": np.concatenate([left, right]), "s": nodes.sides[np.concatenate([right, left])], "o": np.tile(offset, 2)})
    rank = df.select(pl.col("o").rank("ordinal", descending=True).over("l", "s")).to_series().to_numpy().reshape(2, -1).min(0)
    keep = rank <= P.get("top", 8)
    pairs, levels, offset = candidates[keep], levels[keep], offset[keep]
    bases = [_basis(slot) for slot in slots]
    step = max(1, len(pairs) // SAMPLE)
    design = np.column_stack([np.ones(len(pairs)), *(basis[levels[:, at]] for at, basis in enumerate(bases))]).astype(np.float32)
    d = design[::step].astype(float)
    theta, boost = np.zeros(design.shape[1]), 0.0
    stiffness = np.full(len(theta), P.get("stiff", 1.0))
    stiffness[0] = 0.05
    for _ in range(int(P.get("rounds", 10))):
        odds = contest(nodes.sides, pairs, 2 ** (offset + design @ theta + boost), 8)
        target = odds / (1 + odds)
        boost = one_to_one_boost(nodes, pairs, target)
        for _ in range(3):
            p = 1 / (1 + 2 ** -(offset[::step] + d @ theta))
            gradient = d.T @ (target[::step] - p) * math.log(2) - stiffness * theta
            move = np.linalg.solve((d.T * (p * (1 - p))) @ d * math.log(2) ** 2 + np.diag(stiffness), gradient)
            theta += move / max(1, np.abs(move).max() / 3)
    changes = np.split(theta[1:], np.cumsum([basis.shape[1] for basis in bases])[:-1])
    bits = [own + basis @ change for own, basis, change in zip(start, bases, changes, strict=True)]
    if P.get("v"): print(boost, theta[0], target.sum())
    return _with_bits(model, slots, bits, P["prior"] + theta[0] + boost)
