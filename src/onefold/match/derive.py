"""Bucket the nodes by a model's rules, and list the pairs that share a bucket."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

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
    return np.ascontiguousarray(KEYS[key or "exact"](nodes.columns[field], partial(tags, field)))


def entries(nodes: Nodes, keys: dict[str, Array], rule: Rule) -> Array:
    """Each node under each of its keys for a rule, sorted into buckets."""
    members, sums = np.arange(len(nodes), dtype=np.int32), np.zeros(len(nodes), np.uint64)
    for part in rule.parts:
        room = len(members) * keys[part].shape[1]
        extended = np.empty(room, np.int32), np.empty(room, np.uint64)
        count = buckets.add_part(members, sums, nodes.columns[part.partition(":")[0]].codes, keys[part], *extended)
        members, sums = extended[0][:count], extended[1][:count]
    buckets.as_entries(members, sums)
    sums.sort()
    return sums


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

    found, counts, threads = [np.empty(0, np.int64)], list[int](), pl.thread_pool_size()
    for start in range(0, len(rules), threads):
        batch = each(pairs_of, rules[start : start + threads])
        counts += map(len, batch)
        found += batch
        # Most of a rule's pairs are another's too, so repeats are dropped before they pile up.
        if sum(map(len, found[1:])) > max(len(found[0]), 10_000_000) or len(counts) == len(rules):
            found = [_distinct(np.concatenate(found))]
    return found[0], tuple(counts)


def unpack(pairs: Array) -> tuple[Array, Array]:
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def pack(left: Array, right: Array) -> Array:
    return (left.astype(np.int64) << 32) | right
