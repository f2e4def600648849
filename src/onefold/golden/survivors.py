"""Choose each golden value: the most frequent, then the most complete."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from onefold.columns import Column, gather, look_up
from onefold.fields.spelling import is_blank
from onefold.golden.columns import MasterColumn
from onefold.kernels import voting
from onefold.kernels.jit import Array, each
from onefold.match.records import Records
from onefold.match.standardise import Fields

# An address is chosen by its street; without one, by the next of these.
ADDRESS_ORDER = ("street", "coordinates", "postcode", "city")


@dataclass(frozen=True)
class Ballot:
    """One column's values, record by record."""

    cells: Column
    votes: Array  # equal for spellings of one value; -1 for none, a blank word or a placeholder
    quality: Array


class Electorate:
    """The records of each entity, in an order that settles ties the same way for any order of rows."""

    def __init__(self, entity_of: Array, ordered_records: Array) -> None:
        self.entity_of = entity_of
        ranked = np.sort((entity_of[ordered_records].astype(np.int64) << 32) | np.arange(len(entity_of)))
        self.members = ordered_records[ranked.astype(np.int32)]
        self.ends = np.cumsum(np.bincount(entity_of))

    def elect(self, votes: Array, quality: Array) -> Array:
        """The winning record of each entity, or -1."""
        winners = np.empty(len(self.ends), np.int32)
        voting.elect(self.members, self.ends, votes, quality, np.zeros(votes.max(initial=0) + 1, np.int32), winners)
        return winners


def _ballot(column: MasterColumn, records: Records, fields: Fields) -> Ballot:
    cells = records.column(column.originals)
    values = cells.values
    # Longer is more complete; then mixed case beats capitals, and accents their absence.
    mixed, accented = values.str.contains(r"\p{Lu}\p{Ll}").to_numpy(), values.str.contains(r"[^\x00-\x7f]").to_numpy()
    quality = values.str.len_chars().clip(0, 1000).to_numpy() * 4 + mixed * 2 + accented
    if column.field in fields:
        votes = np.where(cells.codes >= 0, fields[column.field].codes, -1)
    else:
        votes = cells.recoded(values.str.strip_chars().str.to_lowercase().set(is_blank(values), None)).codes
    return Ballot(cells, votes, look_up(quality.astype(np.int32), cells.codes, 0))


def _as_a_whole(columns: list[MasterColumn], ballots: list[Ballot], electorate: Electorate) -> Array:
    """One record for all the columns: of those with the commonest main part, the one that agrees with most others."""
    quality = np.zeros(len(electorate.entity_of), np.int32)
    for ballot in ballots:
        favourites = look_up(ballot.votes, electorate.elect(ballot.votes, ballot.quality))
        agrees = (ballot.votes >= 0) & (ballot.votes == favourites[electorate.entity_of])
        quality += ballot.quality + (agrees.astype(np.int32) << 16)

    def rank(at: int) -> tuple[int, int, str]:
        field = columns[at].field or "street"
        order = next((place for place, kind in enumerate(ADDRESS_ORDER) if field.endswith(kind)), len(ADDRESS_ORDER))
        return order, -len(ballots[at].cells.values), columns[at].name

    winners = np.full(len(electorate.ends), -1, np.int32)
    for at in sorted(range(len(columns)), key=rank):
        winners = np.where(winners >= 0, winners, electorate.elect(ballots[at].votes, quality))
    return winners


def survivors(columns: list[MasterColumn], records: Records, fields: Fields, electorate: Electorate) -> list[pl.Series]:
    """Each column's golden values, entity by entity."""
    units: dict[object, list[int]] = {}
    for at, column in enumerate(columns):
        units.setdefault(column.unit or at, []).append(at)

    def settle(unit: list[int]) -> dict[int, pl.Series]:
        ballots = [_ballot(columns[at], records, fields) for at in unit]
        if len(unit) > 1:
            winners = _as_a_whole([columns[at] for at in unit], ballots, electorate)
        else:
            winners = electorate.elect(ballots[0].votes, ballots[0].quality)
        chosen = [look_up(np.where(ballot.votes >= 0, ballot.cells.codes, -1), winners) for ballot in ballots]
        return {at: gather(ballot.cells.values, codes) for at, ballot, codes in zip(unit, ballots, chosen, strict=True)}

    settled = {
        at: values
        for unit in each(settle, sorted(units.values(), key=len, reverse=True))
        for at, values in unit.items()
    }
    return [settled[at].alias(column.name) for at, column in enumerate(columns)]
