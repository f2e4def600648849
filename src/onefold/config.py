"""The settings of a run: the config file, with the command's options laid over it. Both state only what differs."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic import Field as Limits
from pydantic_core import ErrorDetails

from onefold.errors import OnefoldError, choices

Names = Annotated[
    list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names), Limits(min_length=1)
]
Bits = Annotated[float, Limits(ge=-60, le=60)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class SourceConfig(Section):
    id: str | None = None
    duplicate_free: bool | None = None
    ignore: list[str] = []
    columns: dict[str, Names] = {}  # by field
    styles: dict[str, str] = {}  # by field


class FieldConfig(Section):
    kind: str | None = None
    compare: Names | None = None
    group: str | None = None
    placeholders: list[str] | None = None
    by_frequency: bool = True
    weights: dict[str, Bits | dict[str, Bits]] = {}  # by level, or by comparison and level


class BucketConfig(Section):
    on: Names
    cap: int = Limits(default=100, ge=2, le=10_000)


class Config(Section):
    id: str | None = None
    duplicate_free: bool = False
    match_on: Names | None = None
    threshold: float | None = Limits(default=None, ge=0, le=1)
    prior: Bits | None = None
    look_alikes: bool = True
    must_match: list[Names] = []
    never_match: list[str] = []
    sources: dict[str, SourceConfig] = {}
    fields: dict[str, FieldConfig] = {}
    buckets: list[BucketConfig] | None = None


def check_choice(key: str, value: str, valid: Iterable[str]) -> None:
    """Refuse a setting that names something unknown."""
    valid = list(valid)
    if value not in valid:
        hint = "".join(f" Did you mean {close!r}?" for close in difflib.get_close_matches(value, valid, 1))
        raise OnefoldError(
            f"{key}: {value!r} is not known.{hint} {choices(valid) if valid else 'There are no choices.'}"
        )


def _explain(error: ErrorDetails, where: str) -> None:
    *tables, last = path = [str(step) for step in error["loc"]]
    if error["type"] == "extra_forbidden":
        section = get_args(Config.model_fields[tables[0]].annotation) if tables else (Config,)
        inner = next(kind for outer in section for kind in (outer, *get_args(outer)) if hasattr(kind, "model_fields"))
        check_choice(where + ".".join(path), last, inner.model_fields)
    raise OnefoldError(f"{where}{'.'.join(path)}: {error['msg']}.")


def load(path: str | Path | None, **options: Any) -> Config:
    """Options that are None are not given."""
    stated = {}
    if path is not None:
        try:
            stated = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise OnefoldError(f"Cannot read the config file {path}: {error.strerror}.") from error
        except ValueError as error:
            raise OnefoldError(f"{path} is not valid TOML: {error}.") from error
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Config.model_validate(stated | given)
    except ValidationError as errors:
        first = errors.errors()[0]
        _explain(first, "--" if first["loc"][0] in given else f"{path}: ")
        raise
