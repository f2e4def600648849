"""What `resolve` returns."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from onefold.decisions import Ledger
from onefold.destination import DECISIONS, MODEL, REPORT, TABLES, Destination
from onefold.engines.local import Resolution
from onefold.explanation import Explainer, Explanation
from onefold.match.doubts import Estimate
from onefold.model import Model, bundle
from onefold.notices import progress
from onefold.outputs import frames, report, summary


class Result:
    """The entities of one run. The tables are Polars frames, made when first used."""

    def __init__(
        self,
        found: Resolution,
        entity_ids: pl.Series,
        ledger: Ledger,
        inputs: Sequence[Path] = (),
        given: Model | None = None,
    ) -> None:
        self._found, self._entity_ids, self._ledger = found, entity_ids, ledger
        self._inputs, self._given = inputs, given
        self._explainer = Explainer(found, entity_ids)
        self.written: str | None = None  # what the last `write` put where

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

    @cached_property
    def decisions(self) -> pl.DataFrame:
        """The newest answer to each pair that a steward has judged."""
        return self._ledger.table

    @cached_property
    def model(self) -> Model:
        """A given model keeps what it knew of sources outside this run, so that saving over it loses none."""
        model = self._found.model
        present = {layout.source for layout in model.layouts}
        absent = [layout for layout in (self._given or model).layouts if layout.source not in present]
        return model.but(layouts=(*model.layouts, *absent))

    @property
    def estimate(self) -> Estimate:
        """Precision and recall, as far as they can be judged without truth."""
        return self._found.estimate

    @property
    def warning(self) -> str | None:
        """Why the result should not be taken on trust, if it should not."""
        return summary.warning(self._found)

    def explain(self, a: str | int, b: str | int | None = None) -> Explanation:
        """Why two records are one entity or are not, or how the entity of one record formed.

        A record is SOURCE:ID, or its ID if only one source has that.
        """
        record = self._found.records.find(str(a))
        if b is None:
            return self._explainer.entity(record)
        return self._explainer.pair(record, self._found.records.find(str(b)))

    def write(self, out: str | Path, format: str = "csv") -> None:
        """Write everything to a folder, or the tables to a database URL: all of it, or nothing."""
        destination = Destination.of(out, format)
        progress("Writing", len(self._found.records))
        tables = {name: getattr(self, name) for name in TABLES}
        if self._ledger.standing:
            tables[DECISIONS] = self.decisions
        # Someone may have saved an answer while the run went on.
        destination.check(self._inputs, self._ledger.heard)
        self.written = destination.write(tables, {MODEL: partial(bundle.save, self.model), REPORT: self._write_report})

    def _write_report(self, path: Path) -> None:
        path.write_text(report.page(self._found, self._entity_ids), encoding="utf-8")

    def __repr__(self) -> str:
        return summary.describe_result(self._found)

    def _repr_html_(self) -> str:
        return report.card(self._found, self._entity_ids)
