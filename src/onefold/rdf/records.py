"""Things as rows for `onefold.resolve`, and its result as things again.

Phones, emails and the like are compared as sets, so a thing's several values share a cell. Of any other kind, each
further value gets a row of its own, and decisions hold a thing's rows together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

import onefold
from onefold.decisions.answers import COLUMNS
from onefold.fields import KINDS
from onefold.match.entities import as_probability, best_links, inside
from onefold.notices import log
from onefold.options import Matching, Preparing
from onefold.rdf.values import Values
from onefold.reread import Sheet
from onefold.result import Result
from onefold.sources.objects import LIST_SEPARATOR

MOST_VALUES = 8  # of one variable for one thing
SAMPLE = 2000  # things that show what kind each variable is


@dataclass(frozen=True)
class Resolved:
    result: Result
    members: pl.DataFrame  # each thing's `iri`, `entity_id` and `score`
    sets: set[str]  # the variables whose cells may hold several values


def resolve(values: Values, matching: Matching) -> Resolved:
    field, things = values.field, len(values.iris)
    ranked = {name: _ranked(name, pairs) for name, pairs in values.of.items()}
    table, owners = _table(values, ranked)
    sets = _set_variables(table.head(things), field, matching) if len(table) > things else set()
    if sets:
        table, owners = _table(values, ranked | {name: _joined(ranked[name]) for name in sets})
    options: Any = matching | {"id": field}
    if len(table) > things:
        if "model" not in options:
            # A thing's own rows would pass for duplicates that agree in all but one variable, and bend the weights.
            log.info("Some things have several values. Learning from one row of each, then matching all rows.")
            options["model"] = onefold.resolve({field: table.head(things)}, **options | {"previous": None}).model
        options["decisions"] = _held_together(table[field], owners, field, matching)
    result = onefold.resolve({field: table}, **options)

    score = _scores(result, owners, things) if len(table) > things else pl.col("score")
    members = result.bridge.head(things).select(iri="record_id", entity_id="entity_id", score=score)
    return Resolved(result, members.sort("iri"), sets)


def _ranked(name: str, pairs: pl.DataFrame) -> pl.DataFrame:
    """Each thing's values in an order of their own, since a server's order is chance."""
    pairs = pairs.select("thing", "text")
    if pairs["thing"].is_unique().all():
        return pairs.with_columns(rank=pl.lit(0, pl.UInt32))
    pairs = (
        pairs.unique().sort("thing", "text").with_columns(rank=pl.int_range(pl.len(), dtype=pl.UInt32).over("thing"))
    )
    if crowded := (pairs["rank"] == MOST_VALUES).sum():
        log.warning(
            f"?{name} has over {MOST_VALUES} values for {crowded:,} of the things. Only that many are compared."
        )
    return pairs.filter(pl.col("rank") < MOST_VALUES)


def _set_variables(firsts: pl.DataFrame, field: str, matching: Matching) -> set[str]:
    options: Any = {name: value for name, value in matching.items() if name in Preparing.__annotations__}
    sample = firsts.bottom_k(SAMPLE, by=pl.col(field).str.reverse())
    (source,) = onefold.profile({field: sample}, id=field, **options).sources
    return {name for read in source.layout.readings if KINDS[read.kind].joiner == ";" for name in read.columns}


def _joined(ranked: pl.DataFrame) -> pl.DataFrame:
    return ranked.group_by("thing").agg(pl.col("text").str.join(LIST_SEPARATOR), pl.col("rank").first())


def _table(values: Values, ranked: dict[str, pl.DataFrame]) -> tuple[pl.DataFrame, pl.Series]:
    """The rows, and the thing of each. They start with one for each thing.

    A thing's nth row holds the nth value of each variable, or else its first. So rows do not multiply.
    """
    keys = ["thing", "rank"]
    firsts = pl.select(thing=pl.int_range(len(values.iris), dtype=pl.UInt32), rank=pl.lit(0, pl.UInt32))
    further = pl.concat(pairs.select(keys).filter(pl.col("rank") > 0) for pairs in ranked.values()).unique().sort(keys)
    rows = pl.concat([firsts, further])
    numbered = values.iris.gather(further["thing"]) + " " + (further["rank"] + 1).cast(pl.String)  # No IRI has a space.
    columns = {values.field: pl.concat([values.iris, numbered])}
    for name, pairs in ranked.items():
        cells = rows.join(pairs, keys, "left", maintain_order="left")["text"]
        columns[name] = cells.fill_null(cells.gather(rows["thing"])) if len(further) else cells
    return pl.DataFrame(columns), rows["thing"]


def _held_together(ids: pl.Series, owners: pl.Series, source: str, matching: Matching) -> pl.DataFrame:
    """The user's decisions, and one for each further row."""
    rows = pl.DataFrame({"left_id": ids.gather(owners), "right_id": ids}).filter(
        pl.col("left_id") != pl.col("right_id")
    )
    ours = rows.with_columns(left_source=pl.lit(source), right_source=pl.lit(source), decision=pl.lit("same"))
    if (given := matching.get("decisions")) is None:
        return ours
    theirs = Sheet.read(given, "--decisions").select(COLUMNS, f"It needs the columns {', '.join(COLUMNS)}.")
    return pl.concat([theirs, ours.select(COLUMNS)])


def _scores(result: Result, owners: pl.Series, things: int) -> pl.Series:
    """Each thing's best link to another. The bridge would give the certainty of the links between its own rows."""
    found = result._found
    links, owner = found.linked.links, owners.to_numpy()[found.nodes.firsts]
    across = inside(found.linked) & (owner[links["left"]] != owner[links["right"]])
    odds = np.maximum(links["odds"], links["whole"] * (links["turn"] > 0))
    best = np.zeros(things, np.float32)
    np.maximum.at(best, owner, best_links(links, odds * across, len(owner)))
    own = pl.Series(as_probability(best)).round(4).set(pl.Series(best == 0), None)
    return own.zip_with(pl.Series(np.bincount(owners) > 1), result.bridge["score"].head(things))
