"""Weights for organisations, products and texts.

What such a record is mistaken for is a similar thing, not a stranger, and its fields say overlapping things. So the
weights come from a logistic regression over the bucketed pairs, which starts from a belief and is taught by rivalry.
"""

import numpy as np
import polars as pl

from onefold.fit import priors
from onefold.fit.beliefs import NAMED_BITS, starting_bits
from onefold.fit.regression import Regression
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
ROUNDS, STRICT_ROUNDS = 8, 2
ANCHORS = 5000  # nodes whose contests are learned from
CONTENDERS = 4  # pairs kept for each node and source
ALSO_RANS = 10_000
STRAY_DUPLICATES = 0.15  # how often a duplicate-free source lists a thing twice after all
ANSWER_PAIRS = 3  # how many pairs a person's answer is worth
# Someone who says that two lists are each free of duplicates expects them to overlap.
ONE_TO_ONE_BITS = 7.0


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


def _best_few(nodes: Nodes, pairs: Array, odds: Array, seated: Array) -> Array:
    """The pairs that are among the best with the other's source, for one of the `seated` nodes."""
    left, right = unpack(pairs)
    own, other = np.concatenate([left, right]), np.concatenate([right, left])
    ranked = pl.DataFrame({"seat": pack(own, nodes.sides[other]), "odds": np.tile(odds, 2)})
    ranks = ranked.select(pl.col("odds").rank("ordinal", descending=True).over("seat")).to_series().to_numpy()
    return pairs[((ranks <= CONTENDERS) & seated[own]).reshape(2, -1).any(axis=0)]


def _contests(nodes: Nodes, comparer: Comparer, candidates: Array) -> Array:
    """The best pairs of the anchors, and of the nodes in those, whose other claims decide the anchors' contests."""
    left, right = unpack(candidates)
    odds, scored = np.zeros(len(candidates), np.float32), np.zeros(len(candidates), bool)
    seated = np.arange(len(nodes)) < ANCHORS
    for _ in range(2):
        fresh = (seated[left] | seated[right]) & ~scored
        odds[fresh], scored[fresh] = comparer.odds(candidates[fresh]), True
        best = _best_few(nodes, candidates[scored], odds[scored], seated)
        seated[unpack(best)[1]] = True
    return best


def fit_weights(model: Model, nodes: Nodes, comparer: Comparer, candidates: Array, answers: Answers) -> Model:
    """With no duplicate-free sources and no answers there is nothing to learn from, and the belief stands."""
    slots, start = comparer.slots, starting_bits(comparer.slots, model, nodes)
    one_to_one = nodes.sides.min(initial=0) >= 0 and len(candidates) >= 50
    model = _with_bits(model, slots, start, ONE_TO_ONE_BITS * one_to_one - NAMED_BITS)
    rivals = _contests(nodes, comparer.reweighed(model), candidates) if one_to_one else candidates[:0]
    if not len(rivals) + len(answers.pairs):
        return model

    bases = [_basis(slot) for slot in slots]

    def features(pairs: Array) -> tuple[Array, Array]:
        levels = comparer.levels(pairs)[0].T
        design = [np.ones(len(pairs)), *(basis[own] for basis, own in zip(bases, levels, strict=True))]
        return np.column_stack(design), np.sum(
            [bits[own] for bits, own in zip(start, levels, strict=True)], axis=0
        ) + model.prior

    anchored = rivals >> 32 < ANCHORS
    # The far more numerous pairs that contend for nothing teach how low a poor pair must score.
    others = np.setdiff1d(candidates[candidates >> 32 < ANCHORS * one_to_one], rivals, assume_unique=True)
    also_rans = some_of(others, ALSO_RANS)
    counts = anchored.sum(), len(also_rans), len(answers.pairs)
    lessons = Regression(
        *features(np.concatenate([rivals[anchored], also_rans, answers.pairs])),
        np.repeat([1, len(others) / max(len(also_rans), 1), ANSWER_PAIRS], counts),
    )
    design, offset = features(rivals)
    sampled = 1 - max(0, 1 - ANCHORS / len(nodes)) ** 2

    change, boost = np.zeros(design.shape[1]), 0.0
    for turn in range(ROUNDS):
        odds = 2 ** (offset + design @ change)
        chances = as_probability(contest(nodes.sides, rivals, odds * 2**boost, rounds=8))[anchored]
        boost = one_to_one_boost(nodes, rivals[anchored], chances, 1 / sampled)
        # A list is seldom quite free of duplicates, so a very good pair that loses is not held against the weights.
        # That waits until the weights have come down from their hopeful start.
        strays = as_probability(STRAY_DUPLICATES * odds[anchored]) * (turn >= STRICT_ROUNDS)
        taught = chances + (1 - chances) * strays
        change = lessons.improve(change, np.concatenate([taught, np.zeros(len(also_rans)), answers.same]))
    changes = np.split(change[1:], np.cumsum([basis.shape[1] for basis in bases])[:-1])
    bits = [own + basis @ moved for own, basis, moved in zip(start, bases, changes, strict=True)]
    return _with_bits(model, slots, bits, model.prior + change[0] + boost)
