"""The commands. Each wraps one call of the Python interface."""

from pathlib import Path
from typing import Annotated

import typer

import onefold
from onefold.cli import options as opt
from onefold.errors import OnefoldError

app = typer.Typer(
    help="Find which records are the same real thing, with no configuration and no labels.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.command()
def resolve(
    sources: opt.Sources,
    out: opt.Out,
    format: opt.Format = "csv",
    id: opt.Id = None,
    duplicate_free: opt.DuplicateFree = False,
    match_on: opt.MatchOn = None,
    threshold: opt.Threshold = None,
    config: opt.Config = None,
    model: opt.Model = None,
    sheet: opt.Sheet = None,
    encoding: opt.Encoding = None,
) -> None:
    """Match the records, and write bridge, master, review, model and report.

    Example: onefold resolve customers.csv billing.xlsx --out out
    """
    result = onefold.resolve(
        sources,
        out=out,
        format=format,
        id=id,
        duplicate_free=duplicate_free,
        match_on=opt.names(match_on),
        threshold=threshold,
        config=config,
        model=model,
        sheet=sheet,
        encoding=encoding,
    )
    print(result)


@app.command()
def init(
    sources: opt.Sources,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path("onefold.toml"),
    id: opt.Id = None,
    sheet: opt.Sheet = None,
    encoding: opt.Encoding = None,
) -> None:
    """Write what is detected as a commented config file."""
    if out.exists():
        raise OnefoldError(f"{out} already exists. Move it, or name another file with --out.")
    text = onefold.init(sources, id=id, sheet=sheet, encoding=encoding)
    try:
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        raise OnefoldError(f"Cannot write {out}: {error.strerror}.") from error
    print(f"Wrote {out}. Edit it, then run onefold resolve with --config {out}.")
