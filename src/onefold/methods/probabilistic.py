"""Weigh each field's agreement by what the data says that it is worth."""

import polars as pl

from onefold import plugins
from onefold.config import Config
from onefold.fit import learn
from onefold.fit.overrides import override
from onefold.kernels.jit import Array
from onefold.match.compare import Comparer, Tagger
from onefold.match.custom import similarities
from onefold.match.derive import candidates, pack
from onefold.match.doubts import Estimate, doubts, estimate
from onefold.match.entities import Entities
from onefold.match.link import Answers, Linked, as_odds, link
from onefold.match.nicknames import with_nicknames
from onefold.match.nodes import Nodes
from onefold.match.records import Records
from onefold.methods.scorer import Scorer
from onefold.model import Model
from onefold.notices import progress
from onefold.plugins import Functions


class Probabilistic(Scorer):
    def __init__(
        self, records: Records, nodes: Nodes, model: Model, answers: Answers, functions: Functions, fit: Config | None
    ) -> None:
        progress("Bucketing", len(records))
        model = learn.with_counts(model, nodes) if fit else model
        tags = Tagger(nodes, model.fields, with_nicknames(model.prepare))
        model = learn.with_rules(model, nodes, tags, fit) if fit else model
        pairs, self.rule_pairs = candidates(nodes, tags, model.rules)
        for field in model.fields:
            if field.function:
                key = f"fields.{field.name}.function"
                compare = plugins.find(field.function, functions, key)
                tags.give(field.name, "function", similarities(nodes.columns[field.name], pairs, compare, key))
        comparer = Comparer.of(nodes, tags, model)
        if fit:
            progress("Learning weights", len(records))
            model = override(learn.with_weights(model, nodes, comparer, pairs, answers), fit)
            comparer = comparer.reweighed(model)
        self.model, self.comparer, self.compared = model, comparer, len(pairs)
        self._nodes, self._answers, self._pairs = nodes, answers, pairs

    def link(self) -> Linked:
        pairs, records = self._pairs, len(self._nodes.of_record)
        del self._pairs  # A run does not keep those that came to nothing.
        progress(f"Comparing {len(pairs):,} pairs", records)
        pairs = self.comparer.promising(pairs)
        odds = self.comparer.odds(pairs)
        progress("Linking", records)
        return link(self._nodes, self.comparer, self.model, pairs, odds, self._answers)

    def identical(self, repeated: Array) -> tuple[Array, Array]:
        odds = self.comparer.odds(pack(repeated, repeated))
        return odds, odds > as_odds(self.model.threshold)

    def doubts(self, linked: Linked, found: Entities) -> pl.DataFrame:
        return doubts(self._nodes, linked, found, self.model.threshold, self._answers)

    def estimate(self, linked: Linked, found: Entities) -> Estimate:
        return estimate(self._nodes, linked, found)
