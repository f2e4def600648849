"""The whole job on one machine: fit unless given a model, then derive, compare and link."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from onefold.config import Config
from onefold.fit import learn, reuse
from onefold.fit.fields import choose_fields
from onefold.fit.layouts import plan
from onefold.fit.overrides import override
from onefold.kernels.jit import Array
from onefold.match.compare import Comparer, Tagger
from onefold.match.derive import candidates, pack
from onefold.match.doubts import Estimate, doubts, estimate
from onefold.match.entities import Entities, entities
from onefold.match.link import Answers, Linked, link
from onefold.match.nodes import Nodes, collapse
from onefold.match.records import Records
from onefold.match.standardise import Fields, for_model, standardise
from onefold.match.table import Table
from onefold.model import Model
from onefold.model.preparation import Preparation
from onefold.notices import progress
from onefold.source import Source

NO_ANSWERS = Answers(np.empty(0, np.int64), np.empty(0, bool))


@dataclass(frozen=True)
class Prepared:
    """Records read into a model's fields. A new model has as yet no counts, rules or weights."""

    records: Records
    fields: Fields  # with a row for every record
    model: Model
    fitted: bool


@dataclass(frozen=True)
class Resolution:
    """Everything that a run found, from which each output is made."""

    records: Records
    fields: Fields
    model: Model
    nodes: Nodes
    comparer: Comparer
    compared: int  # pairs
    rule_pairs: tuple[int, ...]  # from each bucket rule; a pair may come from several
    answers: Answers  # as pairs of nodes
    linked: Linked
    entities: Entities

    @cached_property
    def doubts(self) -> pl.DataFrame:
        return doubts(self.nodes, self.linked, self.entities, self.model.threshold, self.answers)

    @cached_property
    def estimate(self) -> Estimate:
        return estimate(self.nodes, self.linked, self.entities)

    def methods(self) -> pl.Series:
        """What made each record's best link."""
        return self.entities.methods(self.model.method)

    def ties(self) -> pl.DataFrame:
        """Each `record`, by position, beside each `field` and standardised `value` that it holds."""
        held = [
            pl.DataFrame({"value": column.rows()})
            .with_row_index("record")
            .select("record", pl.lit(name).alias("field"), "value")
            for name, column in self.fields.items()
        ]
        empty = pl.DataFrame(schema={"record": pl.UInt32, "field": pl.String, "value": pl.String})
        return pl.concat([empty, *held]).drop_nulls().with_columns(pl.col("value").str.split("|")).explode("value")


def prepare(sources: Sequence[Source], config: Config, model: Model | None = None) -> Prepared:
    tables = [Table(source) for source in sources]
    layouts, people = (
        plan(tables, config) if model is None else (reuse.layouts_for(model, tables, config), model.people)
    )
    records = Records(tables, layouts)
    preparation = config.prepare or (model.prepare if model else Preparation())
    progress("Standardising", len(records))
    columns, kinds = standardise(tables, layouts, preparation)
    fitted = model is not None
    if model is None:
        model = Model(people=people, layouts=(), fields=choose_fields(columns, kinds, records, people, config))
    fields = for_model(columns, model.fields, len(records))
    for start, end, layout in zip(records.starts, records.starts[1:], layouts, strict=False):
        if fitted and model.fields and start < end:
            reuse.check_fills(model, layout, any((field.codes[start:end] >= 0).any() for field in fields.values()))
    model = model.but(layouts=tuple(layouts), prepare=preparation)
    if not fitted:
        override(model, config)  # to refuse a mistake in the config before the long steps
    return Prepared(records, fields, model, fitted)


def _between_nodes(answers: Answers, nodes: Nodes) -> Answers:
    ends: Array = np.sort(nodes.of_record[np.array([answers.pairs >> 32, answers.pairs & 0xFFFFFFFF])], axis=0)
    pairs, firsts = np.unique(pack(*ends), return_index=True)
    return Answers(pairs, answers.same[firsts])


def resolve(prepared: Prepared, config: Config, answers: Answers = NO_ANSWERS) -> Resolution:
    """`answers` are between records here."""
    records, model, fitted = prepared.records, prepared.model, prepared.fitted
    judged = np.zeros(len(records), bool)
    judged[answers.pairs >> 32] = judged[answers.pairs & 0xFFFFFFFF] = True
    nodes = collapse(records, prepared.fields, judged)
    answers = _between_nodes(answers, nodes)

    progress("Bucketing", len(records))
    model = override(model, config) if fitted else learn.with_counts(model, nodes)
    tags = Tagger(nodes, model.fields)
    model = model if fitted else learn.with_rules(model, nodes, tags, config)
    pairs, rule_pairs = candidates(nodes, tags, model.rules)
    comparer = Comparer.of(nodes, tags, model)
    if not fitted:
        progress("Learning weights", len(records))
        model = override(learn.with_weights(model, nodes, comparer, pairs, answers), config)
        comparer = comparer.reweighed(model)

    progress(f"Comparing {len(pairs):,} pairs", len(records))
    odds = comparer.odds(pairs)
    progress("Linking", len(records))
    linked = link(nodes, comparer, model, pairs, odds, answers)
    found = entities(nodes, comparer, linked, records.identities, model.threshold)
    return Resolution(records, prepared.fields, model, nodes, comparer, len(pairs), rule_pairs, answers, linked, found)
