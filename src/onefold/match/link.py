"""Turn scored pairs into entities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from onefold.columns import hash_rows
from onefold.kernels import linking
from onefold.kernels.jit import Array, each
from onefold.match.compare import Comparer
from onefold.match.derive import pack, unpack
from onefold.match.nodes import Nodes
from onefold.match.contest import contest
from onefold.model import Model

# Entities merge at these multiples of the threshold's odds in turn, so that the sure merges inform the doubtful.
RUNGS = np.array([1000.0, 30.0, 1.0])
FAINTEST = 0.02  # a pair below this multiple of the threshold's odds is never a reason to try two entities
TUNE = np.array([0.0, 0.0, 0.0])


class Answers(NamedTuple):
    """Pairs of nodes that a person has judged."""

    pairs: Array
    same: Array


@dataclass(frozen=True)
class Linked:
    entities: Array  # of each node: its entity's smallest node
    pairs: Array  # those that were tried, best first
    odds: Array  # of each pair by itself; infinite for a must-link
    merged_at: Array  # of a pair that joined two entities: its turn among its neighbours; else 0
    merged_odds: Array  # of the two entities that it joined


def as_odds(probability: float) -> float:
    return probability / (1 - probability) if probability < 1 else linking.SUREST


def _ruled(nodes: Nodes, fields: Sequence[str]) -> Array:
    """Pairs that chain together the nodes that agree on all of some fields. Each also meets itself."""
    columns = {name: nodes.columns[name] for name in fields}
    members = np.flatnonzero(np.logical_and.reduce([column.codes >= 0 for column in columns.values()]))
    keys = hash_rows(columns, len(nodes))[members]
    members, keys = members[np.argsort(keys, kind="stable")], np.sort(keys)
    chained = [pack(members[:-step], members[step:])[keys[:-step] == keys[step:]] for step in range(1, 9)]
    return np.concatenate([pack(members, members)[nodes.copies[members] > 1], *chained])


def link(nodes: Nodes, comparer: Comparer, model: Model, pairs: Array, odds: Array, answers: Answers) -> Linked:
    """Merge best first. Two entities are scored as wholes, with all their members' values."""
    bar = as_odds(model.threshold)
    faint = odds <= min(bar, 1) * FAINTEST
    pairs, odds = pairs[~faint], odds[~faint]
    odds = contest(nodes.sides, pairs, odds).astype(np.float32)
    settled = [(answers.pairs[answers.same], linking.DECIDED)]
    settled += [(_ruled(nodes, fields), linking.RULED) for fields in model.must_match]
    pairs = np.concatenate([*(own for own, _ in settled), pairs])
    odds = np.concatenate([*(np.full(len(own), sure, np.float32) for own, sure in settled), odds])
    left, right = unpack(pairs)

    groups = np.arange(len(nodes), dtype=np.int32)
    linking.connect(left, right, groups)
    # Group by group, which keeps each one's records in the cache, and best first within a group.
    order = np.argsort(pack(groups[left], ~odds.view(np.int32) & 0x7FFFFFFF), kind="stable")
    pairs, odds, left, right = pairs[order], odds[order], left[order], right[order]
    starts = np.flatnonzero(np.diff(groups[left], prepend=-1))

    forest = _forest(nodes, answers.pairs[~answers.same], model.never_match)
    merged_at, merged_odds = np.zeros(len(pairs), np.int32), np.zeros(len(pairs), np.float32)

    def merge(own: Array) -> None:
        scratch = linking.Scratch(
            np.empty(len(comparer.slots)),
            np.empty(len(comparer.scorer.priors)),
            np.zeros(1 << 18, np.uint64),
            np.empty(1 << 18),
        )
        ends = np.append(starts, len(pairs))[own + 1]
        linking.merge(
            comparer.scorer, forest, scratch, starts[own], ends, left, right, odds, bar * RUNGS, merged_at, merged_odds, TUNE
        )

    threads = pl.thread_pool_size()
    each(merge, [np.arange(first, len(starts), threads) for first in range(threads)])
    linking.connect(left[:0], right[:0], forest.parent)
    return Linked(forest.parent, pairs, odds, merged_at, merged_odds)


def _forest(nodes: Nodes, different: Array, never_match: Sequence[str]) -> linking.Forest:
    left, right = unpack(different)
    bound = nodes.sides >= 0
    bound[left] = bound[right] = True
    alone = np.arange(len(nodes), dtype=np.int32)
    apart = np.sort(np.concatenate([different, pack(right, left)]))
    marks = np.empty((len(nodes), len(never_match)), np.int32)
    for rule, name in enumerate(never_match):
        marks[:, rule] = nodes.columns[name].codes
    return linking.Forest(alone, np.ones_like(alone), np.full_like(alone, -1), alone.copy(), nodes.sides, apart, marks, bound)
