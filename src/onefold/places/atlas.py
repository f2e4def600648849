"""Put each area on the earth, and count the entities in it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from onefold.engines.local import Prepared, Resolution
from onefold.errors import OnefoldError
from onefold.kernels.jit import Array
from onefold.model.places import Places
from onefold.places import areas, coordinates, gazetteer

_ABOUT = ("place", "status", "latitude", "longitude", "note")


@dataclass(frozen=True)
class Tally:
    """Entities by area, the most first. Each counts once."""

    name: str  # what an area is called
    areas: pl.DataFrame  # `area`, `place`, `status`, `latitude`, `longitude`, `note` and `entities`
    sources: list[str]
    within: Array  # area x source: the entities with a record there
    only: Array  # area x source: those with no record elsewhere
    nowhere: int  # entities that name no area
    credit: str

    def table(self) -> pl.DataFrame:
        by_source = {f"in_{name}": self.within[:, at] for at, name in enumerate(self.sources)}
        return self.areas.with_columns(**by_source).select(pl.exclude("note"), "note")

    def __str__(self) -> str:
        statuses = dict(self.areas["status"].value_counts().iter_rows())
        counts = [f"{statuses[s]:,} {s}" for s in ("found", "assumed", "ambiguous", "not found") if s in statuses]
        placed = self.areas.filter(pl.col("latitude").is_not_null())["entities"].sum()
        entities = self.areas["entities"].sum() + self.nowhere
        return f"{placed:,} of {entities:,} entities are on the map; areas: {', '.join(counts) or 'none'}"


@dataclass(frozen=True)
class Atlas:
    """Made before the matching, so that a mistake in the settings costs no time."""

    name: str
    areas: pl.DataFrame  # a row for each spelling, with the number of the `spot` that it means
    of_record: Array
    credit: str

    @classmethod
    def of(cls, prepared: Prepared, settings: Places, table: Path | None) -> Self:
        postcode = areas.is_postcode(settings.area, prepared.records.layouts)
        look_up = table is None if settings.gazetteer is None else settings.gazetteer
        if table is None and (postcode or not look_up):
            raise OnefoldError(
                f"places.table is needed: a file with the latitude and longitude of each {settings.area}. "
                "The gazetteer has only cities."
            )
        named, of_record = areas.read(prepared, settings.area, postcode, with_regions=look_up)
        if look_up:
            about = gazetteer.locate(named, settings.country)
        else:
            about = named.select(status=pl.repeat("not found", len(named)), note=pl.lit(None, pl.String))
        if table is not None:
            own = coordinates.read(table, settings.area, postcode).with_columns(status=pl.lit("found"))
            listed = named.select("key").join(own, on="key", how="left", maintain_order="left")
            both = pl.concat([listed, about], how="diagonal_relaxed")
            about = both[np.arange(len(named)) + len(named) * listed["status"].is_null().to_numpy()]
        spots = pl.concat([named, about.select(_ABOUT)], how="horizontal")
        # Spellings that lead to one place are one area. Those that lead nowhere are told apart by their keys.
        spot = pl.concat_str(pl.coalesce("place", "key"), "latitude", separator=" ", ignore_nulls=True).rank("dense")
        spots = spots.with_columns(spot=pl.when(pl.col("key").is_not_null()).then(spot))
        return cls(settings.area, spots, of_record, gazetteer.CREDIT if look_up else "")

    def tally(self, found: Resolution) -> Tally:
        """An entity is where most of its records say. An area with coordinates beats one without, such as a typo."""
        records = pl.DataFrame({"entity": found.entities.of_record, "source": found.records.sources})
        said = self.areas.select("spot", placed=pl.col("latitude").is_not_null())[self.of_record]
        votes = records.hstack(said).drop_nulls("spot").group_by("entity", "spot", "placed").len()
        homes = votes.sort("placed", "len", "spot").unique("entity", keep="last").select("entity", "spot")

        # An area takes its commonest spelling, and says so if any of its spellings was assumed.
        spellings = self.areas.with_columns(times=np.bincount(self.of_record, minlength=len(self.areas)))
        spellings = spellings.sort("times", "area", "state", "country", descending=[True, False, False, False])
        about = spellings.group_by("spot").agg(
            pl.col("area", "place").first(),
            pl.col("status").min(),
            pl.col("latitude", "longitude").first(),
            pl.col("note").drop_nulls().first(),
        )
        table = about.join(homes.group_by("spot").len("entities"), on="spot")
        table = table.sort("entities", "spot", descending=[True, False]).with_row_index("row")

        sources = [source.name for source in found.records.tables]
        held = records.unique().join(homes, on="entity").join(table.select("spot", "row"), on="spot")

        def by_source(some: pl.DataFrame) -> Array:
            cells = some["row"].to_numpy().astype(np.int64) * len(sources) + some["source"].to_numpy()
            return np.bincount(cells, minlength=len(table) * len(sources)).reshape(-1, len(sources))

        within, only = by_source(held), by_source(held.filter(pl.col("entity").is_unique()))
        nowhere = len(found.entities) - len(homes)
        return Tally(self.name, table.drop("row", "spot"), sources, within, only, nowhere, self.credit)
