"""A user's rules for golden values."""

from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from onefold.model.base import Frozen
from onefold.model.preparation import OneOrMore

RuleName = Literal["most-frequent", "longest", "oldest", "newest", "source-priority", "all", "follow", "function"]
RULE_OF = {"follow": "follow", "function": "function", "sources": "source-priority"}  # what a setting implies


class Survival(Frozen):
    """How one column's golden value is chosen. In a config, the name of a rule is enough."""

    rule: RuleName = "most-frequent"
    date: Annotated[tuple[str, ...], OneOrMore] = ()  # columns; without one, order of arrival tells age
    sources: Annotated[tuple[str, ...], OneOrMore] = ()  # most trusted first
    follow: str | None = None
    function: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _in_full(cls, stated: Any) -> Any:
        if isinstance(stated, dict):
            implied = (rule for setting, rule in RULE_OF.items() if stated.get(setting))
            return {"rule": next(implied, "most-frequent")} | stated
        return {"rule": stated} if isinstance(stated, str) else stated

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if self.date and self.rule not in ("oldest", "newest"):
            raise ValueError('date goes with rule = "oldest" or "newest"')
        for setting, rule in RULE_OF.items():
            if getattr(self, setting) and self.rule != rule:
                raise ValueError(f'{setting} goes with rule = "{rule}", not "{self.rule}"')
        if self.rule in ("follow", "function") and not getattr(self, self.rule):
            raise ValueError(f'this rule needs a name: write {{ {self.rule} = "NAME" }}')
        return self


class Golden(Frozen):
    default: Survival = Survival()
    columns: dict[str, Survival] = {}  # by column or field
    # For the rules that state none of their own.
    date: Annotated[tuple[str, ...], OneOrMore] = ()
    sources: Annotated[tuple[str, ...], OneOrMore] = ()
