"""Users' own Python functions. A config or a model only names one; the user hands over the code on each run."""

import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from onefold.errors import OnefoldError, choices

Functions = Mapping[str, Callable[..., Any]]


def load(path: str | Path) -> Functions:
    """Run a Python file, and take the public functions that it has."""
    try:
        names = runpy.run_path(str(path))
    except Exception as error:
        raise OnefoldError(f"Cannot load --functions {path}: {type(error).__name__}: {error}") from error
    return {name: value for name, value in names.items() if callable(value) and not name.startswith("_")}


def find(name: str, functions: Functions, key: str) -> Callable[..., Any]:
    """The function that the setting `key` names. If it fails, the message says which one it was."""
    if name not in functions:
        remedy = choices(sorted(functions)) if functions else "Give it with --functions FILE.py, or functions={...}."
        raise OnefoldError(f"{key} names the function {name!r}, which was not given. {remedy}")

    def call(*arguments: Any) -> Any:
        try:
            return functions[name](*arguments)
        except Exception as error:
            raise OnefoldError(f"The function {name} ({key}) failed: {type(error).__name__}: {error}") from error

    return call
