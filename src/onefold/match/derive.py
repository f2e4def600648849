"""Bucket the nodes by a model's rules, and list the pairs that share a bucket."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from onefold.columns import combine
from onefold.fields.comparisons import Tags
from onefold.fields.keys import KEYS
from onefold.kernels import buckets
from onefold.kernels.jit import Array, each
from onefold.match.nodes import Nodes
from onefold.model import Rule

FieldTags = Callable[[str, str], Tags]  # by field and comparison


def value_keys(nodes: Nodes, tags: FieldTags, part: str) -> Array:
    """A row of keys for each value of a rule's part."""
    field, _, key = part.partition(":")
    return KEYS[key or "exact"](nodes.columns[field], partial(tags, field))


def entries(nodes: Nodes, keys: dict[str, Array], rule: Rule) -> Array:
    """Each node under each of its keys for a rule, sorted into buckets."""
    columns = [nodes.columns[part.partition(":")[0]].codes for part in rule.parts]
    members = np.flatnonzero(np.logical_and.reduce([codes >= 0 for codes in columns]))
    combined = np.zeros(len(members), np.uint64)
    for part, codes in zip(rule.parts, columns, strict=True):
        own = keys[part].take(codes[members], axis=0)
        # A sum, so that two values typed into each other's columns still meet.
        combined = (combined[:, None] + own).ravel()
        members = members.repeat(own.shape[1])
        if not own.all():
            combined, members = combined[own.ravel() != 0], members[own.ravel() != 0]
    combined = combine(combined, np.uint64(0))
    combined &= ~np.uint64(buckets.NODE_MASK)
    combined |= members.view(np.uint64)
    combined.sort()
    return combined


def _distinct(pairs: Array) -> Array:
    pairs.sort()
    return pairs[np.concatenate([[True], pairs[1:] != pairs[:-1]])] if len(pairs) else pairs


def candidates(nodes: Nodes, tags: FieldTags, rules: Sequence[Rule]) -> tuple[Array, tuple[int, ...]]:
    """The pairs of nodes worth comparing, in ascending order, and how many each rule gave."""
    parts = sorted({part for rule in rules for part in rule.parts})
    keys = dict(zip(parts, each(partial(value_keys, nodes, tags), parts), strict=True))
    sides = nodes.sides if (nodes.sides >= 0).any() else nodes.sides[:0]

    def pairs_of(rule: Rule) -> Array:
        bucketed = entries(nodes, keys, rule)
        pairs = np.empty(buckets.fill_pairs(bucketed, rule.cap, sides, np.empty(0, np.int64)), np.int64)
        buckets.fill_pairs(bucketed, rule.cap, sides, pairs)
        return _distinct(pairs) if len(bucketed) > len(nodes) else pairs

    by_rule = each(pairs_of, rules)
    counts, pairs = tuple(map(len, by_rule)), np.concatenate([np.empty(0, np.int64), *by_rule])
    del by_rule
    return _distinct(pairs), counts


def unpack(pairs: Array) -> tuple[Array, Array]:
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def pack(left: Array, right: Array) -> Array:
    return (left.astype(np.int64) << 32) | right
