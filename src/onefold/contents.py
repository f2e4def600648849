"""The names of what a run writes. They are known before it starts, so that a clash is refused at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from onefold.outputs import graph as graphs

DECISIONS = "decisions"
MODEL, REPORT = "model.zip", "report.html"


@dataclass(frozen=True)
class Contents:
    kinds: Sequence[str]  # further kinds of entity
    places: bool
    decisions: bool
    lineage: bool
    graph: str | None  # a format

    @property
    def masters(self) -> dict[str, str]:
        """The further kinds, by the name of their table."""
        return {f"master_{kind}": kind for kind in self.kinds}

    @property
    def tables(self) -> list[str]:
        optional = {"lineage": self.lineage, "places": self.places, DECISIONS: self.decisions}
        return ["bridge", "master", *self.masters, "review", *(name for name in optional if optional[name])]

    @property
    def graph_files(self) -> list[str]:
        return [] if self.graph is None else graphs.file_names(self.graph, self.kinds)

    @property
    def files(self) -> list[str]:
        return [MODEL, REPORT, *self.graph_files]
