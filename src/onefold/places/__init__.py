"""Where the entities are. Each distinct area is looked up once, and nothing leaves the machine."""

from onefold.places.atlas import Atlas, Tally

__all__ = ["Atlas", "Tally"]
