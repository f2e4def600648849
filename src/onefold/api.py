"""The Python interface. Every command is one call here."""

from collections.abc import Sequence
from pathlib import Path

from onefold import config as settings
from onefold import sources as readers
from onefold.engines import local
from onefold.model import Model, bundle
from onefold.notices import log
from onefold.outputs import summary
from onefold.outputs.config_file import config_text
from onefold.result import Result, check_destination
from onefold.sources import Inputs


def resolve(
    sources: Inputs,
    *,
    out: str | Path | None = None,
    format: str = "csv",
    id: str | None = None,
    duplicate_free: bool = False,
    match_on: Sequence[str] | None = None,
    threshold: float | None = None,
    config: str | Path | None = None,
    model: str | Path | Model | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Result:
    """Find which records are the same real thing. With `out`, also write the result there.

    `sources` is a path, a database URL or a Polars, pandas or Arrow table; or a list of them, or a dict by name.
    The other arguments are the options of `onefold resolve`. A mistake in any of them raises `OnefoldError`.
    """
    columns = [match_on] if isinstance(match_on, str) else match_on and list(match_on)
    stated = settings.load(config, id=id, duplicate_free=duplicate_free or None, match_on=columns, threshold=threshold)
    given = model if model is None or isinstance(model, Model) else bundle.load(model)
    read = readers.read(sources, sheet=sheet, encoding=encoding)
    inputs = [source.path for source in read if source.path] + ([Path(config)] if config else [])
    if out is not None:
        check_destination(out, format, inputs)

    prepared = local.prepare(read, stated, given)
    log.info(summary.describe_sources(prepared))
    result = Result(local.resolve(prepared, stated), inputs)
    if result.warning:
        log.warning(result.warning)
    if out is not None:
        result.write(out, format)
    return result


def init(sources: Inputs, *, id: str | None = None, sheet: str | None = None, encoding: str | None = None) -> str:
    """What is detected and learned for some sources, as the text of a commented config file."""
    return config_text(resolve(sources, id=id, sheet=sheet, encoding=encoding).model)
