"""What `resolve` returns."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from onefold.config import check_choice
from onefold.engines.local import Resolution
from onefold.match.doubts import Estimate
from onefold.model import Model, bundle
from onefold.notices import progress
from onefold.outputs import database, folder, frames, summary
from onefold.outputs.tables import FORMATS, write_table

TABLES = ("bridge", "master", "review")


def check_destination(out: str | Path, format: str, inputs: Sequence[Path]) -> None:
    """Refuse a place that cannot take the outputs, or where one would replace an input."""
    check_choice("--format", format, FORMATS)
    if database.is_url(str(out)):
        database.check(str(out), TABLES)
    else:
        folder.check(Path(out), [*(f"{name}.{format}" for name in TABLES), "model.zip", "report.html"], inputs)


class Result:
    """The entities of one run. The tables are Polars frames, made when first used."""

    def __init__(self, found: Resolution, inputs: Sequence[Path]) -> None:
        self._found, self._inputs = found, inputs
        self._entity_ids = found.entities.ids

    @cached_property
    def bridge(self) -> pl.DataFrame:
        """Every record once, with its entity."""
        return frames.bridge(self._found, self._entity_ids)

    @cached_property
    def master(self) -> pl.DataFrame:
        """One golden record for each entity."""
        return frames.master(self._found, self._entity_ids)

    @cached_property
    def review(self) -> pl.DataFrame:
        """Doubtful pairs side by side, the most useful first."""
        return frames.review(self._found)

    @property
    def model(self) -> Model:
        return self._found.model

    @property
    def estimate(self) -> Estimate:
        """Precision and recall, as far as they can be judged without truth."""
        return self._found.estimate

    @property
    def warning(self) -> str | None:
        """Why the result should not be taken on trust, if it should not."""
        return summary.warning(self._found)

    def write(self, out: str | Path, format: str = "csv") -> None:
        """Write everything to a folder, or the tables to a database URL: all of it, or nothing."""
        check_destination(out, format, self._inputs)
        progress("Writing", len(self._found.records))
        if database.is_url(str(out)):
            database.write_tables(str(out), {name: getattr(self, name) for name in TABLES})
            return
        with folder.staged(Path(out)) as stage:
            for name in TABLES:
                write_table(getattr(self, name), stage / f"{name}.{format}")
            bundle.save(self.model, stage / "model.zip")

    def __repr__(self) -> str:
        return summary.describe_result(self._found)
