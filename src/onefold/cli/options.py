"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args

from typer import Argument, Option

from onefold.options import Flag

Sources = Annotated[
    list[str], Argument(metavar="SOURCE", help="Files, folders, globs or database URLs. NAME=PATH names one.")
]
Out = Annotated[str, Option(metavar="DIR", help="The folder to write to, or a database URL.")]
Format = Annotated[str, Option(metavar="csv|parquet|xlsx", help="Of the output tables.")]


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a command's `**options: Unpack[...]` as one flag for each key."""
    *own, options = inspect.signature(command).parameters.values()
    (declared,) = get_args(options.annotation)
    flags = [_parameter(name, *hint.__metadata__) for name, hint in declared.__annotations__.items()]
    signature = inspect.Signature([*own, *flags])
    vars(command)["__signature__"] = signature
    command.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return command


def _parameter(name: str, flag: Flag) -> inspect.Parameter:
    spelled = "--" + name.replace("_", "-")
    switch: Any = Annotated[bool, Option(spelled, help=flag.help)]
    valued: Any = Annotated[str | None, Option(spelled, help=flag.help, metavar=flag.value, parser=flag.parse)]
    hint, default = (valued, None) if flag.value else (switch, False)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)
