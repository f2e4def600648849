"""The ways to score and to group, and the settings of those that learn nothing."""

from typing import Annotated, Literal

from pydantic import Field as Limits

from onefold.model.base import Frozen, Share

Method = Literal["probabilistic", "shared", "tfidf"]
Cluster = Literal["entity", "components", "label-propagation", "louvain"]
Measure = Literal["count", "jaccard", "cosine"]
Way = Literal["cosine", "nearest"]


class Shared(Frozen):
    """Each table is by attribute."""

    measure: Measure = "count"
    weights: dict[str, Annotated[float, Limits(ge=0.01, le=100)]] = {}  # what a shared value counts for, if not 1
    fuzzy: dict[str, Annotated[float, Limits(gt=0, le=1)]] = {}  # how alike two values must be to agree
    max_holders: dict[str, Annotated[int, Limits(ge=2, le=10_000)]] = {}  # a value in more records is a hub
    max_path: int | None = Limits(default=None, ge=1)  # links between any two records of an entity


class Tfidf(Frozen):
    ways: Annotated[tuple[Way, ...], Limits(min_length=1)] = ("cosine", "nearest")
    nearest_floor: Share = 0.8  # the share of the threshold that a nearest record must still reach
    review_below: Share = 0.7
