"""From scored pairs to entities."""

import math
from typing import NamedTuple

import numpy as np

from onefold.kernels.hashing import mix
from onefold.kernels.jit import Array, helper, kernel
from onefold.kernels.levels import MISSING, VAGUE
from onefold.kernels.scoring import Scorer, compare_field, odds_of, ratio_of

# Odds that no score reaches, for pairs that a rule or a person has settled.
SUREST, RULED, DECIDED = 2.0**100, 2.0**110, 2.0**120
SPOKESMEN = 8  # members that speak for an entity, so that a merge costs the same at any size


class Forest(NamedTuple):
    """Entities as they grow. An entity is known by its smallest node."""

    parent: Array
    size: Array
    following: Array  # the next member of the same entity, or -1; the first SPOKESMEN are the smallest
    last: Array  # of an entity: its last member
    sides: Array  # two nodes of one side never share an entity; -1 is no side
    apart: Array  # pairs that never share an entity, both ways round, sorted
    marks: Array  # entity x rule: entities whose marks differ stay apart; -1 is no mark
    bound: Array  # of an entity: whether any member has a side or is in `apart`


class Scratch(NamedTuple):
    ratios: Array
    terms: Array
    seen_keys: Array  # remembers recent scores of two entities; it saves time and changes no answer
    seen_odds: Array


@helper
def root_of(parent: Array, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def connect(left: Array, right: Array, parent: Array) -> None:
    """Label each node with the smallest node that the pairs connect it to."""
    for pair in range(len(left)):
        a, b = root_of(parent, int(left[pair])), root_of(parent, int(right[pair]))
        parent[max(a, b)] = min(a, b)
    for node in range(len(parent)):
        parent[node] = parent[parent[node]]


@helper
def _pooled_ratio(scorer: Scorer, following: Array, field: int, a: int, b: int, tune: Array) -> float:
    """One field's evidence for two entities: the mean over their members, so many tries earn nothing."""
    total = vague_total = logs = 0.0
    count = vague_count = 0
    left = a
    na = nb = 0
    for _ in range(SPOKESMEN):
        right = b
        row = 0
        for _ in range(SPOKESMEN):
            level, share = compare_field(scorer, field, min(left, right), max(left, right))
            if level == VAGUE:
                vague_total, vague_count = vague_total + ratio_of(scorer, field, level, share), vague_count + 1
            elif level != MISSING:
                r = ratio_of(scorer, field, level, share)
                total, count = total + r, count + 1
                if tune[0] > 0:
                    logs += math.log(r)
                row += 1
            right = following[right]
            if right < 0:
                break
        na += row > 0
        nb = max(nb, row)
        left = following[left]
        if left < 0:
            break
    # An initial fits both John and Jane. It counts only while no full names can be compared.
    if count:
        r = total / count
        if tune[0] > 0:
            r = r ** (1 - tune[0]) * math.exp(logs / count * tune[0])
        if r < 1:
            r = r ** (1 + tune[1] * math.log2(min(na, nb)))
        return r
    return vague_total / vague_count if vague_count else 1.0


@helper
def _marked_apart(marks: Array, a: int, b: int) -> bool:
    apart = False
    for rule in range(marks.shape[1]):
        apart |= marks[a, rule] != marks[b, rule] and min(marks[a, rule], marks[b, rule]) >= 0
    return apart


@helper
def _barred(forest: Forest, a: int, b: int) -> bool:
    if not (forest.bound[a] and forest.bound[b]):
        return False
    member = a
    while member >= 0:
        side, other = forest.sides[member], b
        while side >= 0 and other >= 0:
            if forest.sides[other] == side:
                return True
            other = forest.following[other]
        low, high = 0, len(forest.apart)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if forest.apart[middle] >> 32 < member else (low, middle)
        while low < len(forest.apart) and forest.apart[low] >> 32 == member:
            if root_of(forest.parent, forest.apart[low] & 0xFFFFFFFF) == b:
                return True
            low += 1
        member = forest.following[member]
    return False


@helper
def _entity_odds(scorer: Scorer, forest: Forest, scratch: Scratch, a: int, b: int, tune: Array) -> float:
    key = mix(mix(np.uint64((a << 32) | b)) + np.uint64((int(forest.size[a]) << 32) | forest.size[b]))
    slot = np.int64(key) & (len(scratch.seen_keys) - 1)
    if scratch.seen_keys[slot] != key:
        for field in range(len(scratch.ratios)):
            scratch.ratios[field] = _pooled_ratio(scorer, forest.following, field, a, b, tune)
        scratch.seen_keys[slot], scratch.seen_odds[slot] = key, odds_of(scorer, scratch.ratios, scratch.terms) * (float(forest.size[a]) * forest.size[b]) ** tune[2]
    return float(scratch.seen_odds[slot])


@helper
def _join(forest: Forest, a: int, b: int) -> None:
    """Merge entity b into a, the smaller node, keeping the smallest members at the front."""
    following = forest.following
    tail, x, y = a, int(following[a]), b
    for _ in range(SPOKESMEN - 1):
        if y >= 0 and (x < 0 or y < x):
            following[tail], tail, y = y, y, int(following[y])
        elif x >= 0:
            following[tail], tail, x = x, x, int(following[x])
    if x >= 0:
        following[tail], tail = x, int(forest.last[a])
    following[tail] = y
    forest.last[a] = forest.last[b] if y >= 0 else tail
    forest.parent[b] = a
    forest.size[a] += forest.size[b]
    forest.bound[a] |= forest.bound[b]
    for rule in range(forest.marks.shape[1]):
        if forest.marks[a, rule] < 0:
            forest.marks[a, rule] = forest.marks[b, rule]


@kernel
def merge(
    scorer: Scorer,
    forest: Forest,
    scratch: Scratch,
    starts: Array,
    ends: Array,
    left: Array,
    right: Array,
    odds: Array,
    bars: Array,
    merged_at: Array,
    merged_odds: Array,
    tune: Array,
) -> None:
    """Offer the pairs in turn, and merge their entities if the two as wholes clear the bar.

    Each bar is held until nothing changes. For each pair that merges,
    `merged_at` gets its turn and `merged_odds` the entities' odds.
    """
    for group in range(len(starts)):
        turn = 0
        for bar in bars:
            before = -1
            while before != turn:
                before = turn
                for pair in range(starts[group], ends[group]):
                    x, y = root_of(forest.parent, int(left[pair])), root_of(forest.parent, int(right[pair]))
                    if x == y:
                        continue
                    a, b, whole = min(x, y), max(x, y), float(odds[pair])
                    if _barred(forest, a, b) or (whole < DECIDED and _marked_apart(forest.marks, a, b)):
                        continue
                    if whole < RULED and forest.size[a] + forest.size[b] > 2:
                        whole = _entity_odds(scorer, forest, scratch, a, b, tune)
                    if whole > bar:
                        _join(forest, a, b)
                        turn += 1
                        merged_at[pair], merged_odds[pair] = turn, whole
