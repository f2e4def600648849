"""The columns of the master table, and which of them must come from one record together."""

from collections.abc import Sequence
from dataclasses import dataclass

from onefold.fields import KINDS
from onefold.fields.person import OTHER_PEOPLE
from onefold.model import Layout, Reading

# An address is chosen by its street; without one, by the next of these.
ADDRESS_ORDER = ("street", "coordinates", "postcode", "city")


@dataclass(eq=False)
class MasterColumn:
    name: str
    originals: list[str | None]  # its column in each source
    field: str | None = None  # whose standardised values decide which spellings are the same
    unit: str | None = None  # columns of one unit, such as an address, survive as a whole
    reading: Reading | None = None  # in the first source that has it

    @property
    def kind(self) -> str | None:
        return self.reading.kind if self.reading else None

    def answers_to(self) -> set[str]:
        """What a config may call it: its header in any source, its field, or the whole that it is part of."""
        names = (
            *self.originals,
            self.reading and self.reading.field,
            self.unit and self.unit.strip().replace(" ", "_"),
        )
        return {name for name in names if name}


def _unit(reading: Reading) -> str | None:
    if KINDS[reading.kind].group == "address":
        return reading.field.rpartition("_")[0] + " address"
    owner = reading.field.partition("_")[0]
    if owner in OTHER_PEOPLE.split("|") and owner != reading.field:
        return owner  # a next of kin's name and phone belong together
    whole_in_parts = len(reading.columns) > 1 and reading.kind in ("birth_date", "date")
    return reading.field if whole_in_parts else None


def master_columns(layouts: Sequence[Layout]) -> list[MasterColumn]:
    """Columns that fill one field, or have one header, become one, named as in the first source."""
    columns: list[MasterColumn] = []
    by_field: dict[str, MasterColumn] = {}
    by_name: dict[str, MasterColumn] = {}
    for at, layout in enumerate(layouts):
        readings = {name: r for r in reversed(layout.readings) if r.kind != "record" for name in r.columns}
        for name in layout.columns:
            if name == layout.id:
                continue
            reading = readings.get(name)
            alone = (
                reading is not None
                and len(reading.columns) == 1
                and sum(r.field == reading.field for r in layout.readings) == 1
            )
            field = reading.field if reading and alone else None
            known = [by_field.get(field or ""), by_name.get(name)]
            column = next((column for column in known if column and column.originals[at] is None), None)
            if column is None:
                column = MasterColumn(name, [None] * len(layouts), field, _unit(reading) if reading else None, reading)
                columns.append(column)
            column.originals[at] = name
            column.field = field if column.field == field else None
            by_name.setdefault(name, column)
            if field:
                by_field.setdefault(field, column)
    return columns


def units(columns: Sequence[MasterColumn]) -> list[list[MasterColumn]]:
    """The columns that are chosen together, each list with its main column first."""

    def weight(column: MasterColumn) -> tuple[int, bool, str]:
        place = ADDRESS_ORDER.index(column.kind) if column.kind in ADDRESS_ORDER else len(ADDRESS_ORDER)
        # 'Mill Lane' says more than the house number beside it, which is read first.
        is_number = bool(column.reading and column.reading.columns[1:] and column.reading.columns[0] == column.name)
        return place, is_number and column.kind == "street", column.name

    together: dict[object, list[MasterColumn]] = {}
    for column in columns:
        together.setdefault(column.unit or column, []).append(column)
    return [sorted(unit, key=weight) for unit in together.values()]
