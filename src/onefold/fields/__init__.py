"""One module for each family of values. To add a kind, define it and list its module here."""

from onefold.fields import address, contact, date, identifier, number, organisation, person, text
from onefold.fields.kind import Kind

# When two kinds are equally sure of a column, the earlier one gets it.
_MODULES = (contact, date, address, person, organisation, identifier, number, text)
KINDS: dict[str, Kind] = {kind.name: kind for module in _MODULES for kind in module.KINDS}


def part_name(field: str, kind: str, part: str) -> str:
    """The field that takes a part of another: the postcode in `work_street` goes to `work_postcode`."""
    if part == kind:
        return field
    return field.removesuffix(kind) + part if field.endswith(kind) else f"{field}_{part}"
