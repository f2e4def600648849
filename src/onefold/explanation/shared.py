"""The reasons of `shared`: which values were shared, and in which round."""

from collections import defaultdict
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from onefold.engines.local import Resolution
from onefold.explanation.display import Section, figure
from onefold.explanation.verdict import Judge, Verdict, Weighing
from onefold.kernels import sharing
from onefold.kernels.jit import Array
from onefold.match.entities import as_probability
from onefold.methods.shared import SharedValues
from onefold.methods.ties import UNIT
from onefold.outputs.summary import goal

Value = tuple[int, int]  # the place of an attribute, and of one of its values
Pool = set[Value]
SCHEMA = pl.Schema(dict.fromkeys(("field", "left", "right", "level"), pl.String) | {"counted": pl.Float64})


class Agreement(NamedTuple):
    ours: Value
    theirs: Value
    earns: int


class SharedJudge(Judge):
    def __init__(self, found: Resolution) -> None:
        super().__init__(found)
        assert isinstance(found.scorer, SharedValues)
        self._scorer, self._held = found.scorer, found.scorer.held

    @property
    def _goal(self) -> str:
        return goal(self._found.model)

    def weigh(self, a: int, b: int) -> Weighing:
        ends = self._nodes.of_record[[a, b]]
        pools = self._pool(ends[:1]), self._pool(ends[1:])
        agreements, rows = self._agreements(*pools), []
        hubs = set(self._scorer.hubs.select("attribute", "value").rows())
        for at, (name, column) in enumerate(self._scorer.columns.items()):
            left, right = column.take(ends).rows()
            own = [each for each in agreements if each.ours[0] == at]
            earned = sum(each.earns for each in own)
            if own:
                level = "same" if own[0].ours == own[0].theirs else f"{earned / self._held[at].weight:.0%} alike"
            elif left and right:
                level = (
                    "hub" if any((name, v) in hubs for v in {*left.split("|")} & {*right.split("|")}) else "different"
                )
            else:
                level = "missing"
            rows.append((name, left, right, level, earned / UNIT))
        weight, score = self._measure(*pools)
        names = ("field", self._found.records.name(a), self._found.records.name(b), "level", "counted")
        total = "total", None, None, f"score {figure(score)}", weight / UNIT
        shown = [(*row[:-1], figure(row[-1]) if row[-1] else None) for row in (*rows, total)]
        table = pl.DataFrame(shown, dict.fromkeys(names, pl.String), orient="row")
        return Weighing(
            Section("Values, once cleaned", table), pl.DataFrame(rows, SCHEMA, orient="row"), score, figure(score)
        )

    def grounds(self, merges: Array) -> dict[str, pl.Series]:
        trace = self._trace(merges["left"][0]) if len(merges) else {}
        steps = [trace[min(pair), max(pair)] for pair in merges[["left", "right"]].tolist()]
        return {
            "round": pl.Series([round_ for round_, _ in steps], dtype=pl.Int64),
            "score": pl.Series(as_probability(merges["odds"])),
            "shared": pl.Series([self._words(agreements) for _, agreements in steps], dtype=pl.String),
        }

    def close_pairs(self, node: int) -> list[tuple[int, int]]:
        """Each entity that shares a value with this one, by the weight that they share."""
        entities = self._found.linked.entities
        weights: dict[int, int] = defaultdict(int)
        pairs: dict[int, tuple[int, int]] = {}
        for own in self._held:
            within = entities[own.nodes] == entities[node]
            holder = dict(zip(own.column.codes[within].tolist(), own.nodes[within].tolist(), strict=True))
            outside = np.isin(own.column.codes, list(holder)) & ~within
            met = {
                (entities[x], code): x for x, code in zip(own.nodes[outside], own.column.codes[outside], strict=True)
            }
            for (entity, code), other in met.items():
                weights[entity] += own.weight
                pairs.setdefault(entity, (holder[code], other))
        return [pairs[entity] for entity in sorted(pairs, key=lambda entity: (-weights[entity], entity))]

    def _direct(self, x: int, y: int, link: Any) -> Verdict | None:
        pools = self._pool(np.array([x])), self._pool(np.array([y]))
        if not sharing.clears(self._scorer.bar, *self._measure(*pools)):
            return None
        return Verdict("direct", f"By themselves they reach {self._goal}: {self._words(self._agreements(*pools))}.")

    def _apart(self, x: int, y: int) -> Verdict:
        entities = self._found.linked.entities
        ends = np.sort([entities[self._links["left"]], entities[self._links["right"]]], axis=0)
        between = self._links[(np.sort(entities[[x, y]]) == ends.T).all(axis=1)]
        if len(between):
            return self._by_rival(x, y, between[-1]) or self._by_grouping(x, y)
        if self._found.model.shared.max_path:
            return Verdict("under threshold", f"No two records of their entities reach {self._goal}.")
        pools = self._pool(self.members(x)), self._pool(self.members(y))
        weight, score = self._measure(*pools)
        if sharing.clears(self._scorer.bar, weight, score):
            return self._by_grouping(x, y)
        shared = f"only {self._words(self._agreements(*pools))}" if weight else "no value"
        return Verdict("under threshold", f"Their entities share {shared}. A link needs {self._goal}.")

    def _trace(self, node: int) -> dict[tuple[int, int], tuple[int, list[Agreement]]]:
        """Go through the rounds of one entity again. By link: its round, and what the two sides then shared."""
        closure = self._scorer.closure
        within = closure.entities == closure.entities[node]
        # Regrouping may follow a link that the rounds could not, so those that lead out are traced too.
        links, rounds = closure.links, self._scorer.rounds
        if self._found.linked is not closure:
            followed = self._found.linked.entities == self._found.linked.entities[node]
            within = np.isin(closure.entities, closure.entities[followed])
        chosen = within[links["left"]] & within[links["right"]]
        pools = self._pools(np.flatnonzero(within))
        leads: dict[int, int] = {}

        def lead(member: int) -> int:
            while member in leads:
                member = leads[member]
            return member

        trace = {}
        steps = zip(rounds[chosen].tolist(), links[chosen][["left", "right", "turn"]].tolist(), strict=True)
        for round_, own in groupby(steps, key=lambda step: step[0]):
            pairs = [link for _, link in own]
            for x, y, turn in pairs:
                if turn or (x, y) not in trace:
                    trace[x, y] = round_, self._agreements(pools[lead(x)], pools[lead(y)])
            for x, y, turn in pairs:
                if turn:
                    small, large = sorted((lead(x), lead(y)), key=lambda member: len(pools[member]))
                    pools[large] |= pools.pop(small)
                    leads[small] = large
        return trace

    def _pools(self, nodes: Array) -> dict[int, Pool]:
        pools: dict[int, Pool] = defaultdict(set)
        for at, own in enumerate(self._held):
            theirs = np.isin(own.nodes, nodes)
            for node, code in zip(own.nodes[theirs].tolist(), own.column.codes[theirs].tolist(), strict=True):
                pools[node].add((at, code))
        return pools

    def _pool(self, nodes: Array) -> Pool:
        return {value for pool in self._pools(nodes).values() for value in pool}

    @cached_property
    def _alike(self) -> dict[Value, list[tuple[Value, int]]]:
        alike = defaultdict(list)
        for at, own in enumerate(self._held):
            for left, right, earns in zip(*(column.tolist() for column in own.alike), strict=True):
                alike[at, left].append(((at, right), earns))
        return dict(alike)

    def _agreements(self, ours: Pool, theirs: Pool) -> list[Agreement]:
        """Every value in common; of a fuzzy attribute, the one best agreement."""
        small, large = sorted((ours, theirs), key=len)
        found = [Agreement(value, value, self._held[value[0]].weight) for value in small & large]
        for value in small:
            found += [Agreement(value, other, earns) for other, earns in self._alike.get(value, ()) if other in large]
        found.sort(key=lambda each: (each.ours[0], -each.earns, self._text(each.ours), self._text(each.theirs)))
        fuzzy = self._found.model.shared.fuzzy
        by_attribute = groupby(found, key=lambda each: self._held[each.ours[0]].attribute.name)
        return [each for name, own in by_attribute for each in list(own)[: 1 if name in fuzzy else None]]

    def _measure(self, ours: Pool, theirs: Pool) -> tuple[int, float]:
        """The weight that two pools share, and their score."""
        shared = sum(each.earns for each in self._agreements(ours, theirs))
        totals = (sum(self._held[at].weight for at, _ in pool) for pool in (ours, theirs))
        return shared, sharing.score_of(self._scorer.bar, shared, *totals) if shared else 0.0

    def _text(self, value: Value) -> str:
        return self._held[value[0]].column.values[value[1]]

    def _words(self, agreements: list[Agreement]) -> str:
        return ", ".join(
            f"{self._held[ours[0]].attribute.name} {' ~ '.join(sorted({self._text(ours), self._text(theirs)}))}"
            for ours, theirs, _ in agreements
        )
