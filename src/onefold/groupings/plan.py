"""Further kinds of entity, checked and ready to match before any long work starts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from onefold.config import Config
from onefold.engines import local
from onefold.errors import OnefoldError
from onefold.groupings.grouping import Grouping
from onefold.groupings.settings import inherit
from onefold.match.records import Records
from onefold.model import Model
from onefold.previous import Previous
from onefold.reread import Sheet
from onefold.source import Source

# A name becomes part of column, file and table names.
_NAME, _TAKEN = "[a-z][a-z0-9]*(_[a-z0-9]+)*", ("entity", "record", "value")


@dataclass(frozen=True)
class Plan:
    name: str
    config: Config
    prepared: local.Prepared
    previous: Previous | None

    def resolve(self, main: local.Resolution) -> Grouping:
        with _about(self.name):
            found = local.resolve(self.prepared, self.config)
        if "by_record" in self.config.model_fields_set:
            found = replace(found, model=found.model.but(by_record=self.config.by_record))
        return Grouping.of(self.name, found, main, self.previous)


def names(config: Config, model: Model | None) -> list[str]:
    """The kinds that the model has, and those that the config adds."""
    if config.by_record:
        raise OnefoldError("by_record belongs to a further kind of entity, such as [entities.employer].")
    kinds = list((model.entities if model else {}) | config.entities)
    for name in kinds:
        if not re.fullmatch(_NAME, name) or name in _TAKEN:
            raise OnefoldError(
                f"entities.{name}: Name it in lower-case words joined by _, and not {', '.join(_TAKEN)}."
            )
    return kinds


def plans(
    sources: Sequence[Source], records: Records, config: Config, model: Model | None, earlier: Sheet | None
) -> list[Plan]:
    saved = model.entities if model else {}

    def plan(name: str) -> Plan:
        own = config.entities.get(name, Config())
        if not own.match_on and name not in saved:
            raise OnefoldError('Say what its records have in common, as in match_on = ["street", "postcode"].')
        own = inherit(own, config, records.layouts)
        # Whatever columns it sees, its records are known by the ids of the main run.
        prepared = local.prepare(sources, own, saved.get(name))
        prepared = replace(prepared, records=_with_ids(prepared.records, records))
        column = f"{name}_id"
        previous = Previous.of(earlier, records, column) if earlier and earlier.header(column) else None
        return Plan(name, own, prepared, previous)

    made = []
    for name in names(config, model):
        with _about(name):
            made.append(plan(name))
    return made


def _with_ids(records: Records, main: Records) -> Records:
    layouts = [layout.but(id=known.id) for layout, known in zip(records.layouts, main.layouts, strict=True)]
    return replace(records, layouts=layouts)


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except OnefoldError as error:
        raise OnefoldError(f"entities.{name}: {error}") from error
