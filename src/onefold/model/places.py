"""Where the coordinates of areas come from."""

from onefold.model.base import Frozen


class Places(Frozen):
    pass
