"""A resolution as the three tables that users get: bridge, master and review."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from onefold.columns import as_hex
from onefold.engines.local import Resolution
from onefold.golden.columns import master_columns
from onefold.golden.survivors import Electorate, survivors
from onefold.kernels.jit import Array

BRIDGE_COLUMNS = ("entity_id", "source", "record_id", "score", "method", "review")
MASTER_COLUMNS = ("entity_id", "records", "sources")


def free_names(names: Iterable[str], reserved: Iterable[str]) -> list[str]:
    """Users' column names, with a suffix on any that is taken. Case is ignored, as databases ignore it."""
    names, taken, free = list(names), {name.lower() for name in reserved}, []
    wanted = {name.lower() for name in names}
    for name in names:
        suffixes = (f"{name}_{number}" for number in range(2, len(names) + len(taken) + 3))
        free.append(name if name.lower() not in taken else next(s for s in suffixes if s.lower() not in taken | wanted))
        taken.add(free[-1].lower())
    return free


def _beside(ours: dict[str, pl.Series], theirs: list[pl.Series]) -> pl.DataFrame:
    names = free_names((column.name for column in theirs), ours)
    return pl.DataFrame([column.alias(name) for name, column in (*ours.items(), *zip(names, theirs, strict=True))])


def bridge(found: Resolution, entity_ids: pl.Series) -> pl.DataFrame:
    records, entities = found.records, found.entities
    doubtful = np.zeros(len(records), bool)
    doubtful[found.doubts.select("left", "right").to_numpy()] = True
    ours = (
        entity_ids.gather(entities.of_record),
        records.source_names,
        records.ids,
        entities.scores(),
        entities.methods("probabilistic"),
        pl.Series(doubtful),
    )
    theirs = pl.concat([table.frame for table in records.tables], how="diagonal")
    return _beside(dict(zip(BRIDGE_COLUMNS, ours, strict=True)), theirs.get_columns())


def source_lists(found: Resolution) -> pl.Series:
    """The sources of each entity, as 'billing; crm'."""
    names = pl.Series([table.name for table in found.records.tables])
    if len(names) == 1:
        return names.new_from_index(0, len(found.entities))
    held = pl.DataFrame({"entity": found.entities.of_record, "source": found.records.sources}).unique()
    held = held.with_columns(source=names.gather(held["source"])).sort("entity", "source")
    return held.group_by("entity", maintain_order=True).agg(pl.col("source").str.join("; "))["source"]


def master(found: Resolution, entity_ids: pl.Series) -> pl.DataFrame:
    electorate = Electorate(found.entities.of_record, found.nodes.records)
    ours = (entity_ids, pl.Series(found.entities.sizes), source_lists(found))
    theirs = survivors(master_columns(list(found.model.layouts)), found.records, found.fields, electorate)
    return _beside(dict(zip(MASTER_COLUMNS, ours, strict=True)), theirs)


def pair_tokens(identities: Array, left: Array, right: Array) -> pl.Series:
    """Names a pair of records in a way that survives a spreadsheet, which may strip zeros from their ids."""
    return as_hex(identities[left], "p") + as_hex(identities[right], "-")


def review(found: Resolution) -> pl.DataFrame:
    records, doubts = found.records, found.doubts
    ends = {end: doubts[end].to_numpy() for end in ("left", "right")}
    ours = {
        "decision": pl.Series(dtype=pl.String).extend_constant(None, len(doubts)),
        "score": doubts["score"].round(4),
        "linked": doubts["linked"],
        "reason": doubts["reason"],
    }
    for end, rows in ends.items():
        ours |= {f"{end}_source": records.source_names.gather(rows), f"{end}_id": records.ids.gather(rows)}
    ours["pair"] = pair_tokens(records.identities, *ends.values())
    theirs = []
    for column in master_columns(list(found.model.layouts)):
        cells = records.column(column.originals)
        theirs += [cells.take(rows).rows().alias(f"{end}_{column.name}") for end, rows in ends.items()]
    table = _beside(ours, theirs)
    return pl.DataFrame([*table.drop("pair").get_columns(), table["pair"]])
