"""Golden records: one value for each column of each entity."""

from onefold.golden.rules import check

__all__ = ["check"]
