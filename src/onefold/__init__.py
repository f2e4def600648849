"""Entity resolution with no configuration and no labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from onefold.errors import OnefoldError

if TYPE_CHECKING:
    from onefold.api import init, resolve
    from onefold.result import Result

__all__ = ["OnefoldError", "Result", "init", "resolve"]


def __getattr__(name: str) -> Any:
    # Polars and Numba take a second to import, which `onefold --help` should not pay.
    if name in __all__:
        return getattr(import_module("onefold.api"), name)
    raise AttributeError(f"module 'onefold' has no attribute {name!r}")
