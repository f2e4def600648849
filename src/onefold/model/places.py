"""Where the coordinates of areas come from."""

from onefold.model.base import Frozen


class Places(Frozen):
    area: str = "city"  # a column, or a field
    table: str | None = None  # the user's own coordinates; the path starts from the config file
    gazetteer: bool | None = None  # by default, only when there is no table
    country: str | None = None  # the gazetteer's cities elsewhere are passed over
