"""A user's own steps for preparing data, before any method sees it."""

from typing import Annotated, Self

from pydantic import BeforeValidator, StringConstraints, model_validator
from pydantic import Field as Limits

from onefold.model.base import Frozen

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Wording(Frozen):
    equivalents: dict[Text, str] = {}  # a word or phrase, and what it is read as
    placeholders: Annotated[tuple[Text, ...], OneOrMore] = ()  # whole cells that stand for no value


class ColumnSteps(Wording):
    fill_from: Annotated[tuple[str, ...], OneOrMore] = ()  # columns, tried in turn
    fill_with: Text | None = None  # a constant, for the master alone
    append: str | None = None  # a column whose value is added where this one lacks it
    label: Text | None = None  # goes before the added value, as in 'Sector 12'

    @model_validator(mode="after")
    def _label_has_a_value(self) -> Self:
        if self.label and not self.append:
            raise ValueError("label needs append, the column whose value it goes before")
        return self


class Preparation(Wording):
    ampersand: bool = False  # read & as 'and'
    nicknames: dict[Text, Annotated[tuple[Text, ...], OneOrMore]] = {}  # by the name that they stand for
    max_empty: int | None = Limits(default=None, ge=0, strict=True)  # a row with more empty cells is set aside
    columns: dict[str, ColumnSteps] = {}
