"""Knowledge graphs: a SPARQL query in, RDF links out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from onefold.errors import OnefoldError

if TYPE_CHECKING:
    from onefold.rdf.api import Links, resolve

__all__ = ["Links", "resolve"]

TABLES_ONLY = ("id", "sheet", "duplicate_free")  # the matching options that mean nothing for a graph


def __getattr__(name: str) -> Any:
    # The packages of the extra are optional, and `onefold --help` should not pay for them.
    if name not in __all__:
        raise AttributeError(f"module 'onefold.rdf' has no attribute {name!r}")
    try:
        return getattr(import_module("onefold.rdf.api"), name)
    except ModuleNotFoundError as error:
        if error.name not in ("httpx", "javaproperties", "pyoxigraph"):
            raise
        raise OnefoldError('RDF needs more packages. Install them with: pip install ".[rdf]"') from None
