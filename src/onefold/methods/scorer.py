"""What the engine asks of a method."""

from typing import ClassVar, Protocol

import polars as pl

from onefold.config import Config
from onefold.kernels.jit import Array
from onefold.match.doubts import Estimate
from onefold.match.entities import Entities
from onefold.match.link import Answers, Linked
from onefold.match.nodes import Nodes
from onefold.match.records import Records
from onefold.model import Model
from onefold.plugins import Functions


class Scorer(Protocol):
    collapses: ClassVar[bool] = True  # whether identical records may be one node

    model: Model
    compared: int = 0  # pairs
    rule_pairs: tuple[int, ...] = ()  # from each bucket rule; a pair may come from several

    def __init__(
        self, records: Records, nodes: Nodes, model: Model, answers: Answers, functions: Functions, fit: Config | None
    ) -> None:
        """Complete a new model by the config `fit`, or without one take the model as it is."""

    def link(self) -> Linked:
        """Score pairs, and group them in the method's own way."""

    def identical(self, repeated: Array) -> tuple[Array, Array]:
        """For nodes of several records: the odds of two of those, and whether that makes them one entity."""

    def doubts(self, linked: Linked, found: Entities) -> pl.DataFrame:
        """Pairs of records to review (`left`, `right`, `score`, `linked`, `reason`), the most useful first."""

    def estimate(self, linked: Linked, found: Entities) -> Estimate:
        """Only probabilities can be turned into precision and recall."""
        return Estimate(None, None)

    def finders(self, linked: Linked) -> pl.Series:
        """What found each record's best link, or one name for all."""
        return pl.Series([self.model.method])
