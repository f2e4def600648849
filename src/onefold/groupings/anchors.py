"""Put each entity whole into one group, so that gaps, typos and moves split no one across households.

Joining all the groups that an entity touches would chain strangers together through everyone who has moved house.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.engines.local import Resolution
from onefold.golden.columns import MasterColumn, master_columns
from onefold.kernels.jit import Array
from onefold.model.golden import Golden, Survival
from onefold.outputs import frames
from onefold.reread import locate


def choose_anchors(found: Resolution, main: Resolution) -> Array:
    """For each record, the one whose match in `found` decides its group.

    A golden rule such as `newest` has the first say, then the entity's values, then the size of the group.
    """
    filled = sum((column.codes >= 0 for column in found.fields.values()), np.zeros(len(found.records), np.int32))
    votes = pl.DataFrame(
        {
            "entity": main.entities.of_record,
            "group": found.entities.of_record,
            "golden": _golden_values(found, main),
            "filled": filled,
            "node": found.nodes.of_record,  # in an order that depends on content alone
            "identity": main.records.identities,
        }
    ).with_row_index("record")
    merits = [pl.col(vote).sum().over("entity", "group") for vote in ("golden", "filled")]
    merits.append(pl.col("entity").n_unique().over("group"))
    best = votes.sort(*merits, "filled", "node", "identity").unique("entity", keep="last").sort("entity")["record"]
    anchors: Array = best.to_numpy()[main.entities.of_record]
    stays = found.entities.of_record == found.entities.of_record[anchors]
    return np.where(stays | (found.model.by_record & (filled > 0)), np.arange(len(anchors)), anchors)


def read_by(found: Resolution, columns: Sequence[MasterColumn]) -> list[MasterColumn]:
    """The columns that a kind is matched on."""
    read = [{name for reading in layout.readings for name in reading.columns} for layout in found.model.layouts]
    return [column for column in columns if any(name in own for name, own in zip(column.originals, read, strict=True))]


def _golden_values(found: Resolution, main: Resolution) -> Array:
    """Of each record, how many of the values that are matched on were chosen from it by a rule of the user's."""
    if main.model.golden == Golden():
        return np.zeros(len(main.records), int)
    names = [column.name for column in read_by(found, master_columns(list(main.model.layouts)))]
    chosen = frames.lineage(main, main.entities.ids).drop_nulls("record_id")
    chosen = chosen.filter(pl.col("column").is_in(names), pl.col("rule") != Survival().rule)
    return np.bincount(locate(main.records, chosen["source"], chosen["record_id"]), minlength=len(main.records))
