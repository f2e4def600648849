"""Users' own functions in matching: one that compares a field, and one that can refuse a merge."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from onefold.columns import Column
from onefold.errors import OnefoldError
from onefold.fields.comparisons import Tags
from onefold.kernels.jit import Array
from onefold.kernels.linking import DECIDED
from onefold.match.derive import pack, unpack
from onefold.match.link import Answers, Linked
from onefold.match.nodes import Nodes
from onefold.match.records import Records

Record = dict[str, str | None]


def similarities(column: Column, pairs: Array, compare: Callable[[str, str], Any], key: str) -> Tags:
    """Ask about each two values that meet, and each value with itself. The answers are the values' tags."""
    codes = np.sort(column.codes[np.array(unpack(pairs))], axis=0)
    selves = np.arange(len(column.values))
    first, second = unpack(np.union1d(pack(*codes[:, codes[0] >= 0]), pack(selves, selves)))
    values = column.values.to_list()
    answers = [compare(*sorted((values[a], values[b]))) for a, b in zip(first.tolist(), second.tolist(), strict=True)]
    for answer in answers:
        if answer is not None and not (isinstance(answer, int | float | np.number | np.bool_) and 0 <= answer <= 1):
            raise OnefoldError(f"{key} returned {answer!r}. It must return a number from 0 to 1, or None.")
    known = np.array([answer is not None for answer in answers], bool)
    counts = np.bincount(first[known], minlength=len(values)).astype(np.int32)
    return Tags(counts, (second - first)[known].astype(np.uint32), np.array(answers, np.float32)[known])


def link_with_vetoes(
    link: Callable[[Answers], Linked],
    answers: Answers,
    records: Records,
    nodes: Nodes,
    may_merge: Callable[[list[Record], list[Record]], Any],
) -> tuple[Linked, Array]:
    """Link again with each refused merge as a cannot-link, until none is refused. Also gives those pairs."""
    ends = np.cumsum(nodes.copies)

    @cache
    def record(place: int) -> Record:
        source = records.sources[place]
        cells = records.tables[source].frame.row(place - int(records.starts[source]), named=True)
        return {**cells, "source": records.tables[source].name, "record_id": records.ids[place]}

    @cache
    def allowed(*entities: tuple[int, ...]) -> bool:
        places = [
            [p for n in own for p in nodes.records[ends[n] - nodes.copies[n] : ends[n]].tolist()] for own in entities
        ]
        return bool(may_merge(*([record(place) for place in own] for own in places)))

    refused = np.empty(0, np.int64)
    while True:
        linked = link(Answers(np.append(answers.pairs, refused), np.append(answers.same, np.zeros(len(refused), bool))))
        fresh = np.setdiff1d(_first_refusals(linked, allowed), refused)
        if not len(fresh):
            return linked, refused
        refused = np.append(refused, fresh)


def _first_refusals(linked: Linked, allowed: Callable[..., bool]) -> Array:
    """Replay each entity's merges up to the first that is refused."""
    merges = linked.links[linked.links["turn"] > 0]
    members: dict[int, tuple[int, ...]] = {}
    refusals: dict[int, int] = {}
    for left, right, odds in merges[np.argsort(merges["turn"], kind="stable")][["left", "right", "odds"]].tolist():
        entity, a, b = int(linked.entities[left]), members.get(left, (left,)), members.get(right, (right,))
        if entity in refusals or a == b:
            continue
        if odds >= DECIDED or allowed(*sorted((a, b))):
            members |= dict.fromkeys(a + b, tuple(sorted(a + b)))
        else:
            refusals[entity] = min(left, right) << 32 | max(left, right)
    return np.array(list(refusals.values()), np.int64)
