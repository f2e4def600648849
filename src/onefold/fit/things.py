"""Weights for organisations, products and texts.

What such a record is mistaken for is a similar thing, not a stranger, and its fields say overlapping things. So the
weights come from a logistic regression over the bucketed pairs, which starts from a belief and is taught by rivalry.
"""

import math

import numpy as np
import polars as pl

from onefold.fields import KINDS
from onefold.fit import priors
from onefold.fit.sample import one_to_one_boost, some_of
from onefold.kernels import levels as lv
from onefold.kernels.jit import Array
from onefold.match.compare import Comparer, Slot
from onefold.match.contest import contest
from onefold.match.derive import pack, unpack
from onefold.match.entities import as_probability
from onefold.match.link import Answers
from onefold.match.nodes import Nodes
from onefold.model import Model

KNOTS = np.array([0, 0.25, 0.5, 0.75, 0.95, 1])  # the grades at which a curve of weights may bend
ROUNDS = 6
ANCHORS = 6000  # nodes whose contests are learned from
CONTENDERS = 4  # pairs kept for each node and source
ALSO_RANS = 10_000
STRAY_DUPLICATES = 0.03  # how often a duplicate-free source lists a thing twice after all
DOUBT = 4.0  # the cost of moving one weight by a bit, in pairs explained
ANSWER_PAIRS = 3  # how many pairs a person's answer is worth
# Someone who says that two lists are each free of duplicates expects them to overlap.
ONE_TO_ONE_BITS = 7.0

# For the text that names a thing: bits for the whole range of a similarity, and the similarity at even odds.
Curves = dict[str, tuple[float, float]]
TITLE: Curves = {"grams": (6, 0.5), "words": (5, 0.5), "contained": (8, 0.8)}
# Every word of a short name is part of it. A long one comes with more or less of its address or department.
SHORT_NAME: Curves = {"grams": (6, 0.6), "words": (12, 0.8), "contained": (4, 0.85)}
LONG_NAME: Curves = {"grams": (5, 0.45), "words": (3, 0.4), "contained": (12, 0.75)}
LONG_NAME_WORDS = 4.5
NAMED_BITS = 6  # what the other fields must make up for when a record has no name
NUMBER_BITS = {lv.EXACT: 0.5, lv.PARTIAL: -1, lv.NEAR: -1, lv.SIMILAR: -9, lv.DIFFERS: -10}
# For other fields, as multiples of the kind's strength. A slip in words is small; in a code it is another code.
WORD_BITS = {
    lv.EXACT: 1,
    lv.ALIAS: 1,
    lv.SWAPPED: 1,
    lv.TYPO: 0.8,
    lv.PARTIAL: 0.8,
    lv.SIMILAR: 0,
    lv.VAGUE: 0,
    lv.DIFFERS: -0.9,
}
CODE_BITS = {lv.EXACT: 1, lv.ALIAS: 1, lv.TYPO: 0.2, lv.PARTIAL: 0.2}


def _curves(model: Model, nodes: Nodes) -> Curves:
    for field in model.fields:
        if field.kind == "organisation":
            words = nodes.columns[field.name].values.str.count_matches(" ").to_numpy() + 1
            return LONG_NAME if words.sum() > LONG_NAME_WORDS * len(words) else SHORT_NAME
    return TITLE


def _starting_bits(slot: Slot, model: Model, curves: Curves) -> Array:
    kind, comparison = KINDS[slot.field.kind], slot.comparison
    names = [field.kind for field in model.fields if field.kind in ("title", "organisation", "record")]
    bits = np.zeros(lv.LEVELS)
    if kind.name in names:
        bits[lv.EXACT] = 2 * NAMED_BITS / len(names) / len(slot.field.weights)
        if comparison.graded:
            span, even = curves[comparison.name]
            bits[lv.FIRST_GRADE :] = (
                (NAMED_BITS + 3 * span * (priors.GRADE - even)) / len(slot.field.weights) / len(names)
            )
    elif comparison.name == "distance":
        # Branches of a chain share a name, so being far apart must outweigh it.
        bits[lv.FIRST_GRADE :] = np.minimum(24 * (priors.GRADE - 0.6), kind.strength)
    elif comparison.graded:
        bits[lv.FIRST_GRADE :] = kind.strength * (2 * priors.GRADE - 0.8)
    elif kind.name == "legal_form":
        bits[lv.DIFFERS] = -kind.strength
    elif comparison.name == "numbers":
        bits[list(NUMBER_BITS)] = list(NUMBER_BITS.values())
    else:
        known = WORD_BITS if comparison.name in ("street", "name") else CODE_BITS
        bits[list(comparison.levels)] = [kind.strength * known.get(code, -0.6) for code in comparison.levels]
    return bits


def _basis(slot: Slot) -> Array:
    """Level x parameter. Grades share a few parameters, a height and a rise to each knot, which keeps them smooth."""
    if not slot.comparison.graded:
        return np.eye(lv.LEVELS)[:, list(slot.comparison.levels)]
    basis = np.zeros((lv.LEVELS, len(KNOTS)))
    for knot in range(len(KNOTS)):
        basis[lv.FIRST_GRADE :, knot] = np.interp(priors.GRADE, KNOTS, np.arange(len(KNOTS)) >= knot)
    return basis


def _with_bits(model: Model, slots: list[Slot], bits: list[Array], prior: float) -> Model:
    weights: dict[str, dict[str, dict[str, float]]] = {}
    for slot, own in zip(slots, bits, strict=True):
        weights.setdefault(slot.field.name, {})[slot.comparison.name] = priors.as_weights(slot, own)
    fields = tuple(field.but(weights=weights[field.name]) for field in model.fields)
    return model.but(fields=fields, prior=round(float(prior), 2))


def _best_few(nodes: Nodes, pairs: Array, odds: Array, most: int) -> Array:
    """The pairs that are among the best of either of their nodes with the other's source."""
    left, right = unpack(pairs)
    seats = pack(np.concatenate([left, right]), nodes.sides[np.concatenate([right, left])])
    ranked = pl.DataFrame({"seat": seats, "odds": np.tile(odds, 2)})
    ranks = ranked.select(pl.col("odds").rank("ordinal", descending=True).over("seat")).to_series().to_numpy()
    return pairs[ranks.reshape(2, -1).min(axis=0) <= most]


def _contests(nodes: Nodes, comparer: Comparer, candidates: Array) -> Array:
    """The best pairs of the anchors, and of their best partners, whose other claims decide the anchors' contests."""
    left, right = unpack(candidates)
    anchored = candidates[left < ANCHORS]
    odds = comparer.odds(anchored)
    partners = np.zeros(len(nodes), bool)
    partners[unpack(_best_few(nodes, anchored, odds, 1))[1]] = True
    partners &= np.bincount(unpack(anchored)[1], odds > 1, len(nodes)) > 0
    further = candidates[(partners[left] | partners[right]) & (left >= ANCHORS)]
    return _best_few(nodes, np.append(anchored, further), np.append(odds, comparer.odds(further)), CONTENDERS)


def _newton_step(design: Array, offset: Array, targets: Array, weights: Array, change: Array) -> Array:
    """Towards the likeliest change from the starting weights. The prior is nearly free to move."""
    doubt = np.append(0.05, np.full(len(change) - 1, DOUBT))
    chances = 1 / (1 + 2 ** -(offset + design @ change))
    gradient = design.T @ (weights * (targets - chances)) * math.log(2) - doubt * change
    curvature = (design.T * (weights * chances * (1 - chances))) @ design * math.log(2) ** 2 + np.diag(doubt)
    step = np.linalg.solve(curvature, gradient)
    moved: Array = change + step / max(1, np.abs(step).max() / 3)
    return moved


def fit_weights(model: Model, nodes: Nodes, comparer: Comparer, candidates: Array, answers: Answers) -> Model:
    """With no duplicate-free sources and no answers there is nothing to learn from, and the belief stands."""
    slots = comparer.slots
    curves = _curves(model, nodes)
    start = [_starting_bits(slot, model, curves) for slot in slots]
    one_to_one = nodes.sides.min(initial=0) >= 0 and len(candidates) >= 50
    model = _with_bits(model, slots, start, ONE_TO_ONE_BITS * one_to_one - NAMED_BITS)
    rivals = _contests(nodes, comparer.reweighed(model), candidates) if one_to_one else candidates[:0]
    if not len(rivals) + len(answers.pairs):
        return model

    # The far more numerous pairs that contend for nothing teach how low a poor pair must score.
    others = np.setdiff1d(candidates[candidates >> 32 < ANCHORS], rivals, assume_unique=True) if one_to_one else rivals
    also_rans = some_of(others, ALSO_RANS)
    levels = comparer.levels(np.concatenate([rivals, also_rans, answers.pairs]))[0].T
    bases = [_basis(slot) for slot in slots]
    offset = np.sum([bits[own] for bits, own in zip(start, levels, strict=True)], axis=0) + model.prior
    design = np.column_stack([np.ones(len(offset)), *(basis[own] for basis, own in zip(bases, levels, strict=True))])
    anchored = unpack(rivals)[0] < ANCHORS
    weights = np.concatenate(
        [
            anchored,
            np.full(len(also_rans), len(others) / max(len(also_rans), 1)),
            np.full(len(answers.pairs), ANSWER_PAIRS),
        ]
    )
    sampled = 1 - max(0, 1 - ANCHORS / len(nodes)) ** 2

    change, boost = np.zeros(design.shape[1]), 0.0
    for _ in range(ROUNDS):
        odds = 2 ** (offset + design @ change + boost)[: len(rivals)]
        chances = as_probability(contest(nodes.sides, rivals, odds, rounds=8))
        # A list is seldom quite free of duplicates, so a very good pair that loses is not held against the weights.
        taught = chances + (1 - chances) * as_probability(STRAY_DUPLICATES * odds / 2**boost)
        boost = one_to_one_boost(nodes, rivals[anchored], chances[anchored], 1 / sampled)
        for _ in range(2):
            change = _newton_step(
                design, offset, np.concatenate([taught, np.zeros(len(also_rans)), answers.same]), weights, change
            )
    changes = np.split(change[1:], np.cumsum([basis.shape[1] for basis in bases])[:-1])
    bits = [own + basis @ moved for own, basis, moved in zip(start, bases, changes, strict=True)]
    return _with_bits(model, slots, bits, model.prior + change[0] + boost)
