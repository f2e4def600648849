"""Find the entities that share values, and pool the values of those that merge.

A tie says that a node holds a value. Each entity keeps a linked list of its ties, from which it drops those that can
bring it nothing more. So a round costs only what the entities that changed have in common with the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from onefold.kernels.jit import Array, helper, inline, kernel, prefetch, wide
from onefold.kernels.linking import SUREST, root_of

COUNT, JACCARD, COSINE = range(3)

TIE = np.dtype([("node", "i4"), ("value", "i4"), ("following", "i4")])  # the entity's next tie, or -1
POOL = np.dtype([("first", "i4"), ("last", "i4"), ("weight", "i8")])  # an entity's ties, and its values' total weight
TALLY = np.dtype(
    [
        ("changed", "i4"),  # the last round for which this entity was new
        ("tie", "i4"),  # the last tie that led to it, plus 1; 0 if none has
        ("shared", "i4"),  # the weight that it shares with the entity at hand
    ]
)


class Graph(NamedTuple):
    """Nodes, values and the ties between them. Weights are whole numbers."""

    ties: Array  # of TIE
    pools: Array  # of POOL, by entity
    holder_starts: Array  # by value: its span of `holders`
    holders: Array
    # By value: its span of the values that agree with it and of the weight that each earns. It comes first itself.
    alike_starts: Array
    alike: Array
    earns: Array
    slots: Array  # by value: which of the fuzzy attributes it belongs to, or -1


class Bar(NamedTuple):
    """What two entities must reach to be linked."""

    measure: int
    weight: int
    score: float
    full_weight: int  # of one value of every attribute


class Scratch(NamedTuple):
    tallies: Array  # of TALLY, by entity
    best: Array  # entity x fuzzy attribute: the most that the attribute has earned
    met: Array  # a row for each entity met: itself, a node of the entity at hand, a node of its own
    seen: Array  # by value


@inline
def score_of(bar: Bar, shared: int, ours: int, theirs: int) -> float:
    if bar.measure == JACCARD:
        return shared / (ours + theirs - shared)
    return min(shared / (math.sqrt(float(ours) * theirs) if bar.measure == COSINE else bar.full_weight), 1.0)


@inline
def clears(bar: Bar, shared: int, score: float) -> bool:
    return shared >= bar.weight and score >= bar.score - 1e-9


@inline
def _drop(graph: Graph, entity: int, before: int, tie: int) -> None:
    pool, following = graph.pools[entity], graph.ties[tie]["following"]
    if before < 0:
        pool["first"] = following
    else:
        graph.ties[before]["following"] = following
    if following < 0:
        pool["last"] = before


@helper
def _meet(graph: Graph, parent: Array, scratch: Scratch, entity: int, round_: int) -> int:
    """Tally what an entity shares with each other one, and count those."""
    count, before, tie = 0, -1, wide(graph.pools[entity]["first"])
    while tie >= 0:
        value, leads_out = graph.ties[tie]["value"], False
        slot = graph.slots[value]
        for near in range(graph.alike_starts[value], graph.alike_starts[value + 1]):
            earned, other_value = graph.earns[near], graph.alike[near]
            for at in range(graph.holder_starts[other_value], graph.holder_starts[other_value + 1]):
                if round_ == 1 and graph.holders[at] < entity:  # As below, but with no wait for memory.
                    leads_out = True
                    continue
                other = root_of(parent, wide(graph.holders[at]))
                if other == entity:
                    continue
                leads_out, tally = True, scratch.tallies[other]
                # Of two new entities, the smaller finds the larger.
                if other < entity and tally["changed"] == round_:
                    continue
                if tally["tie"] == 0:
                    met = scratch.met[count]
                    met[0], met[1], met[2] = other, graph.ties[tie]["node"], graph.holders[at]
                    count += 1
                if slot < 0:
                    tally["shared"] += earned * (tally["tie"] != tie + 1)
                elif earned > scratch.best[other, slot]:
                    tally["shared"] += earned - scratch.best[other, slot]
                    scratch.best[other, slot] = earned
                tally["tie"] = tie + 1
        if leads_out:
            before = tie
        else:
            _drop(graph, entity, before, tie)
        tie = wide(graph.ties[tie]["following"])
    return count


@inline
def _send_for(graph: Graph, parent: Array, scratch: Scratch, coming: Array) -> None:
    """Waiting for memory costs more than tallying, so each step's data is sent for some entities ahead."""
    for ahead in range(1, min(4, len(coming))):
        tie = wide(graph.pools[coming[ahead]]["first"])
        for _ in range(8):
            if tie < 0:
                break
            value, tie = wide(graph.ties[tie]["value"]), wide(graph.ties[tie]["following"])
            if ahead == 3:
                prefetch(graph.holder_starts, value)
                prefetch(graph.alike_starts, value)
                prefetch(graph.slots, value)
            elif ahead == 2:
                prefetch(graph.holders, wide(graph.holder_starts[value]))
                prefetch(graph.alike, wide(graph.alike_starts[value]))
                prefetch(graph.earns, wide(graph.alike_starts[value]))
            else:
                for at in range(graph.holder_starts[value], graph.holder_starts[value + 1]):
                    prefetch(parent, wide(graph.holders[at]))
                    prefetch(scratch.tallies, wide(graph.holders[at]))


@kernel
def look_up(
    graph: Graph, parent: Array, scratch: Scratch, bar: Bar, entities: Array, round_: int, links: Array
) -> tuple[int, int, int]:
    """Write the links of some entities while there is sure to be room. Count entities done, links and pairs met."""
    done = written = pairs = 0
    while done < len(entities) and written + len(parent) <= len(links):
        entity = wide(entities[done])
        _send_for(graph, parent, scratch, entities[done:])
        count = _meet(graph, parent, scratch, entity, round_)
        for at in range(count):
            other, ours, theirs = scratch.met[at, 0], scratch.met[at, 1], scratch.met[at, 2]
            tally = scratch.tallies[other]
            if tally["shared"] >= bar.weight:
                score = score_of(bar, tally["shared"], graph.pools[entity]["weight"], graph.pools[other]["weight"])
                if clears(bar, tally["shared"], score):
                    link = links[written]
                    link["left"], link["right"], link["unrivalled"] = min(ours, theirs), max(ours, theirs), 1
                    link["odds"] = score / (1 - score) if score < 1 else SUREST
                    written += 1
            tally["tie"] = tally["shared"] = 0
            for slot in range(scratch.best.shape[1]):
                scratch.best[other, slot] = 0
        done, pairs = done + 1, pairs + count
    return done, written, pairs


@helper
def _drop_repeats(graph: Graph, seen: Array, entity: int) -> None:
    before, tie = -1, wide(graph.pools[entity]["first"])
    while tie >= 0:
        value = graph.ties[tie]["value"]
        if seen[value]:
            graph.pools[entity]["weight"] -= graph.earns[graph.alike_starts[value]]
            _drop(graph, entity, before, tie)
        else:
            seen[value], before = True, tie
        tie = wide(graph.ties[tie]["following"])
    tie = wide(graph.pools[entity]["first"])
    while tie >= 0:
        seen[graph.ties[tie]["value"]] = False
        tie = wide(graph.ties[tie]["following"])


@kernel
def inherit(graph: Graph, parent: Array, scratch: Scratch, absorbed: Array, round_: int, leads: Array) -> int:
    """Hand the values of absorbed entities to their leads, which are new for a round. List and count the leads."""
    count = 0
    for entity in absorbed:
        lead = root_of(parent, wide(entity))
        pool, heritage = graph.pools[lead], graph.pools[entity]
        pool["weight"] += heritage["weight"]
        if heritage["first"] >= 0:
            if pool["first"] < 0:
                pool["first"] = heritage["first"]
            else:
                graph.ties[pool["last"]]["following"] = heritage["first"]
            pool["last"] = heritage["last"]
        if scratch.tallies[lead]["changed"] != round_:
            scratch.tallies[lead]["changed"], leads[count] = round_, lead
            count += 1
    for at in range(count):
        _drop_repeats(graph, scratch.seen, wide(leads[at]))
    return count
