"""Where one source has a name or an address whole and another has its parts, give every entity the same columns."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.columns import look_up
from onefold.fields import part_name
from onefold.golden.columns import MasterColumn
from onefold.golden.outcome import Outcome, trace
from onefold.golden.splitting import NAME_PARTS, split_address, split_name
from onefold.kernels.jit import Array
from onefold.match.records import Records

Outcomes = dict[MasterColumn, Outcome]


def _parts_of(whole: MasterColumn, kinds: Sequence[str], outcomes: Outcomes) -> dict[str, MasterColumn]:
    """By kind, the columns that hold parts of another."""
    assert whole.reading
    by_field = {c.reading.field: c for c in reversed(outcomes) if c.reading and outcomes[c].rule != "all"}
    fields = {kind: part_name(whole.reading.field, whole.reading.kind, kind) for kind in kinds}
    return {kind: by_field[name] for kind, name in fields.items() if name in by_field}


def _sources_without(columns: Sequence[MasterColumn], having: MasterColumn) -> Array:
    """Which sources have one column and none of some others."""
    return np.array(
        [bool(name) and not any(c.originals[at] for c in columns) for at, name in enumerate(having.originals)]
    )


def _won_by(sources: Array, outcome: Outcome, records: Records) -> Array:
    """The entities whose value comes from one of some sources."""
    won = look_up(sources[records.sources], outcome.winners, False)
    return np.flatnonzero(won & outcome.values.is_not_null().to_numpy())


def _with_piece(outcome: Outcome, entities: Array, pieces: pl.Series, whole: Outcome, name: str) -> Outcome:
    origins = trace(entities, whole.winners[entities], pieces, f"part of {name}")
    return outcome.amended(origins["entity"].to_numpy(), origins["value"], origins)


def _share_name(whole: MasterColumn, outcomes: Outcomes, records: Records) -> None:
    parts, full = _parts_of(whole, NAME_PARTS, outcomes), outcomes[whole]
    main = [parts[kind] for kind in ("given_name", "surname") if kind in parts]
    if not main:
        return
    if any(_sources_without([whole], column).any() for column in main):
        outcomes[whole] = _joined(full, [outcomes[column] for column in parts.values()])

    lacking = np.logical_or.reduce([outcomes[column].values.is_null().to_numpy() for column in main])
    if (sources := _sources_without(main, whole)).any():
        entities = _won_by(sources, full, records)
        entities = entities[lacking[entities]]
        pieces = split_name(full.values.gather(entities))
        for kind, column in parts.items():
            empty = outcomes[column].values.gather(entities).is_null()
            kept = entities[empty.to_numpy()]
            outcomes[column] = _with_piece(outcomes[column], kept, pieces[kind].filter(empty), full, whole.name)


def _joined(full: Outcome, parts: Sequence[Outcome]) -> Outcome:
    gaps = full.gaps()
    pieces = [part.values.gather(gaps) for part in parts]
    names = pl.select(pl.concat_str(pieces, separator=" ", ignore_nulls=True).replace("", None)).to_series()
    traces = [
        trace(gaps, part.winners[gaps], names.set(piece.is_null(), None), "joined from parts")
        for part, piece in zip(parts, pieces, strict=True)
    ]
    return full.amended(gaps, names, pl.concat(traces).unique(maintain_order=True))


def _share_address(whole: MasterColumn, outcomes: Outcomes, records: Records) -> None:
    parts, full = _parts_of(whole, ("city", "postcode", "region"), outcomes), outcomes[whole]
    main = [parts[kind] for kind in ("city", "postcode") if kind in parts]
    if main and (sources := _sources_without(main, whole)).any():
        entities = _won_by(sources, full, records)
        typed = full.values.gather(entities)
        pieces = split_address(typed, keep_city="city" not in parts)
        cut = pieces["street"] != typed
        for kind, column in {**parts, "street": whole}.items():
            wanted = cut if column is whole else outcomes[column].values.gather(entities).is_null()
            kept = entities[wanted.to_numpy()]
            outcomes[column] = _with_piece(outcomes[column], kept, pieces[kind].filter(wanted), full, whole.name)


def share_parts(outcomes: Outcomes, records: Records) -> None:
    """Amend the outcomes. Every piece is cut from, or joined from, text as it was typed."""
    for column, outcome in list(outcomes.items()):
        if column.kind in ("full_name", "street") and outcome.rule != "all":
            (_share_name if column.kind == "full_name" else _share_address)(column, outcomes, records)
