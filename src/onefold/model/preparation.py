"""A user's own steps for preparing data, before any method sees it."""

from onefold.model.base import Frozen


class Preparation(Frozen):
    pass
