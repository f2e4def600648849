"""Why two records ended in one entity, or in two."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from onefold.chains import shortest_chain
from onefold.engines.local import Resolution
from onefold.explanation.display import Section
from onefold.kernels.jit import Array
from onefold.kernels.linking import DECIDED, RULED
from onefold.match.derive import unpack
from onefold.outputs.words import count


class Verdict(NamedTuple):
    reason: str  # a word or two, for programs and tables
    why: str
    chain: Array | None = None  # of LINK: the merges from one record to the other, each pointing onward


class Weighing(NamedTuple):
    """What two records say by themselves."""

    section: Section
    evidence: pl.DataFrame
    score: float
    shown: str  # the score, for a table


class Judge(ABC):
    """What holds under every method: decisions, rules, duplicate-free sources and chains."""

    def __init__(self, found: Resolution) -> None:
        self._found, self._links, self._nodes = found, found.linked.links, found.nodes

    @abstractmethod
    def weigh(self, a: int, b: int) -> Weighing:
        """Of two records."""

    @abstractmethod
    def grounds(self, merges: Array) -> dict[str, pl.Series]:
        """Columns that say what each of one entity's merges rested on."""

    @abstractmethod
    def close_pairs(self, node: int) -> list[tuple[int, int]]:
        """Pairs of nodes with one end in a node's entity and one outside it, the closest first."""

    @property
    @abstractmethod
    def _goal(self) -> str:
        """What a match must reach, in words."""

    @abstractmethod
    def _direct(self, x: int, y: int, link: Any) -> Verdict | None:
        """Why two nodes of one entity match, if they do without a chain."""

    @abstractmethod
    def _apart(self, x: int, y: int) -> Verdict:
        """Why two nodes stayed apart, when no decision or rule parts them."""

    def _outward(self, node: int, left: Array, right: Array, closeness: Array) -> list[tuple[int, int]]:
        entities = self._found.linked.entities
        places = np.flatnonzero((entities[left] == entities[node]) != (entities[right] == entities[node]))
        places = places[np.argsort(-closeness[places], kind="stable")]
        return list(zip(left[places].tolist(), right[places].tolist(), strict=True))

    def verdict(self, a: int, b: int) -> Verdict:
        x, y = self._nodes.of_record[[a, b]].tolist()
        if self._found.entities.of_record[a] == self._found.entities.of_record[b]:
            return self._together(x, y)
        if x == y:
            return Verdict("too little", f"They are identical once cleaned, but say too little to reach {self._goal}.")
        return self._by_decision(x, y) or self._by_rule(x, y) or self._by_source(x, y) or self._apart(x, y)

    def members(self, node: int) -> Array:
        return np.flatnonzero(self._found.linked.entities == self._found.linked.entities[node])

    def merges(self, node: int) -> Array:
        """The links that formed a node's entity, in their order."""
        entities = self._found.linked.entities
        merges = self._links[(self._links["turn"] > 0) & (entities[self._links["left"]] == entities[node])]
        return merges[np.argsort(merges["turn"])]

    def _together(self, x: int, y: int) -> Verdict:
        link = self._link(x, y)
        if link is not None and link["odds"] >= DECIDED:
            return Verdict("decision", "A steward decided that they are the same.")
        if link is not None and link["odds"] >= RULED:
            return Verdict("rule", f"They agree on {self._must_match(x, y)}, so a must_match rule links them.")
        if x == y:
            return Verdict("identical", "They are identical once cleaned.")
        if direct := self._direct(x, y, link):
            return direct
        merges = self.merges(x)
        chain = merges[shortest_chain(merges[["left", "right"]].tolist(), x, y)]
        for step in chain:
            step["left"], step["right"] = x, (x := step["left"] + step["right"] - x)
        return Verdict("chain", "They are linked through other records.", chain)

    def _by_decision(self, x: int, y: int) -> Verdict | None:
        answers, entities = self._found.answers, self._found.linked.entities
        different = np.column_stack(unpack(answers.pairs[~answers.same]))
        between = different[(np.sort(entities[different]) == np.sort(entities[[x, y]])).all(axis=1)].tolist()
        if sorted((x, y)) in between:
            return Verdict("decision", "A steward decided that they are different.")
        if between:
            names = " and ".join(map(self._name, between[0]))
            return Verdict("decision", f"A steward decided that {names}, of their two entities, are different.")
        return None

    def _by_rule(self, x: int, y: int) -> Verdict | None:
        entities = self._found.linked.entities
        refused = np.sort(entities[np.column_stack(unpack(self._found.refused))])
        if (refused == np.sort(entities[[x, y]])).all(axis=1).any():
            return Verdict(
                "rule", f"The function {self._found.model.may_merge} (may_merge) keeps their entities apart."
            )
        for name in self._found.model.never_match:
            ours, theirs = (set(self._nodes.columns[name].codes[self.members(n)].tolist()) - {-1} for n in (x, y))
            if ours and theirs and ours != theirs:
                return Verdict("rule", f"Their entities differ in {name}, so a never_match rule keeps them apart.")
        return None

    def _by_source(self, x: int, y: int) -> Verdict | None:
        side = self._nodes.sides[x]
        if side >= 0 and side == self._nodes.sides[y]:
            return Verdict("duplicate-free", f"Both are from {self._source(x)}, which is duplicate-free.")
        return None

    def _by_grouping(self, x: int, y: int) -> Verdict:
        """For two nodes that match and are apart all the same."""
        model = self._found.model
        if model.cluster in ("louvain", "label-propagation"):
            return Verdict("grouping", f"They match, but --cluster {model.cluster} put them in different communities.")
        if model.method == "shared" and model.shared.max_path:
            limit = count(model.shared.max_path, "link")
            return Verdict("grouping", f"They match, but one entity would have records more than {limit} apart.")
        return Verdict("conflict", "They match, but their entities may not merge.")

    def _by_rival(self, x: int, y: int, link: Any) -> Verdict | None:
        sides = self._nodes.sides
        for own, other in ((x, y), (y, x)):
            members = self.members(own)
            for rival in members[(sides[members] == sides[other]) & (sides[members] >= 0)]:
                return Verdict(
                    "rival",
                    f"{self._source(other)} is duplicate-free, and {self._name(rival)} won its place "
                    f"in the entity of {self._name(own)}.",
                )
        if link["whole"] == 0 and (shared := np.intersect1d(sides[self.members(x)], sides[self.members(y)]))[-1:] >= 0:
            source = self._found.records.layouts[shared[-1]].source
            return Verdict("rival", f"Each of their entities has a record from {source}, which is duplicate-free.")
        return None

    def _link(self, x: int, y: int) -> Any:
        """The strongest link between two nodes, or None."""
        links = self._links[(self._links["left"] == min(x, y)) & (self._links["right"] == max(x, y))]
        return links[links["odds"].argmax()] if len(links) else None

    def _must_match(self, x: int, y: int) -> str:
        agreed = {name for name, column in self._nodes.columns.items() if column.codes[x] == column.codes[y] >= 0}
        return " and ".join(next(rule for rule in self._found.model.must_match if agreed.issuperset(rule)))

    def _name(self, node: int) -> str:
        return self._found.records.name(self._nodes.firsts[node])

    def _source(self, node: int) -> str:
        return self._found.records.layouts[self._nodes.sides[node]].source
