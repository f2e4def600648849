"""Choose a model's fields from the standardised columns."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from onefold.config import Config, FieldConfig, check_choice
from onefold.fields import KINDS
from onefold.fit import counts
from onefold.fit.arrange import OTHER_PEOPLE
from onefold.kernels.jit import Array, each
from onefold.match.standardise import Fields
from onefold.model import Field, Layout


def _group(name: str, kind: str, people: bool, kinds: dict[str, str]) -> str:
    owner = name.partition("_")[0]
    if not people:
        return name
    if owner == "work" or (kind == "organisation" and name != "organisation"):
        return "work"
    if name != kind and (owner in OTHER_PEOPLE.split("|") or (KINDS[kind].group == "address" and kind != "region")):
        return owner + "_details"
    if kind in ("numbers", "codes"):
        named = [
            field
            for field in kinds
            if field
            in (
                name.removesuffix(f"_{kind}"),
                name.removesuffix(kind) + "title",
                name.removesuffix(kind) + "organisation",
            )
        ]
        return _group(named[0], kinds[named[0]], people, kinds)
    return KINDS[kind].group or name


def _can_tell(column_codes: Array, values: int, kind: str, sides: Array) -> bool:
    """Whether any two records that may match both have the field, and it is not the same for everyone."""
    held = sides[column_codes >= 0]
    if len(held) < 2 or (held[0] >= 0 and (held == held[0]).all()):
        return False
    return values > 1 or KINDS[kind].chance < 0.02 or len(sides) < 20


def _stated_placeholders(kind: str, values: list[str]) -> tuple[str, ...]:
    clean = KINDS[kind].clean(pl.Series(values, dtype=pl.String), None)[kind]
    return tuple(clean.drop_nulls().unique().sort())


def choose_fields(
    columns: Fields, kinds: dict[str, str], layouts: Sequence[Layout], sources: Array, people: bool, config: Config
) -> tuple[Field, ...]:
    """Fields with their groups, comparisons and placeholders, and as yet no weights."""
    for name in config.fields:
        check_choice("fields", name, sorted({*columns, *(r.field for layout in layouts for r in layout.readings)}))
    sides = np.where(np.array([layout.duplicate_free for layout in layouts])[sources], sources, -1)
    names = counts.name_starts(columns)

    def choose(name: str) -> Field | None:
        kind, column, stated = kinds[name], columns[name], config.fields.get(name, FieldConfig())
        if name not in config.fields and not _can_tell(column.codes, len(column.values), kind, sides):
            return None
        for comparison in stated.compare or ():
            check_choice(
                f"fields.{name}.compare",
                comparison,
                ("equal", "code", "name", "grams", "words", "contained", *KINDS[kind].comparisons),
            )
        # Several views of one text are only worth their time for things.
        comparisons = stated.compare or KINDS[kind].comparisons[: 1 if people else None]
        return Field(
            name=name,
            kind=kind,
            group=stated.group or _group(name, kind, people, kinds),
            placeholders=counts.placeholders(kind, column, names)
            if stated.placeholders is None
            else _stated_placeholders(kind, stated.placeholders),
            weights={comparison: {} for comparison in comparisons},
        )

    return tuple(field for field in each(choose, columns) if field)
