"""A user's rules for golden values."""

from onefold.model.base import Frozen


class Golden(Frozen):
    pass
