"""The ways to score and to group, and the settings of those that learn nothing."""

from typing import Literal

from onefold.model.base import Frozen

Method = Literal["probabilistic", "shared", "tfidf"]
Cluster = Literal["entity", "components", "label-propagation", "louvain"]


class Shared(Frozen):
    pass


class Tfidf(Frozen):
    pass
