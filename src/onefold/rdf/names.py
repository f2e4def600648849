"""The IRIs that a user types, in full or with a prefix."""

import re
from collections.abc import Callable, Mapping, Sequence

from onefold.errors import OnefoldError
from onefold.notices import log
from onefold.outputs.words import short
from onefold.rdf.terms import IRI

WELL_KNOWN = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
_PREFIX = r"(?:[^\W\d_][\w.-]*)?"
_PREFIXED = re.compile(rf"(?!(?:urn|tag):){_PREFIX}:[\w.-]*")


def stated_prefixes(stated: Mapping[str, str] | Sequence[str] | None) -> dict[str, str]:
    """From a dict, or from NAME=IRI as the command takes them."""
    listed = [f"{name}={iri}" for name, iri in stated.items()] if isinstance(stated, Mapping) else stated or []
    prefixes = {}
    for one in [listed] if isinstance(listed, str) else listed:
        if not (parts := re.fullmatch(rf"({_PREFIX}):?=(.+)", one)):
            raise OnefoldError(f"--prefix takes NAME=IRI, as in ex=http://example.org/, not {short(one)!r}.")
        prefixes[parts[1]] = _checked(parts[2], "--prefix")[1:-1]
    return prefixes


def expand(name: str, role: str, prefixes: Mapping[str, str], stored: Callable[[str], str | None]) -> str:
    """A name as <iri>. `stored` spells out a prefixed name whose prefix the database keeps."""
    prefix, colon, local = name.partition(":")
    if colon and not local.startswith("//") and (namespace := {**WELL_KNOWN, **prefixes}.get(prefix)):
        return _checked(namespace + local, role)
    if not _PREFIXED.fullmatch(name):
        return _checked(name, role)
    if known := stored(name):
        return _checked(known, role)
    iri = _checked(name, role)
    log.warning(f"{role}: {prefix}: is no known prefix, so {iri} is taken as a full IRI. --prefix would declare it.")
    return iri


def _checked(name: str, role: str) -> str:
    iri = f"<{name.removeprefix('<').removesuffix('>')}>"
    if not re.fullmatch(IRI, iri):
        raise OnefoldError(
            f"{role}: {short(name)!r} is not an IRI. "
            "Write one in full, such as urn:example:links, or declare its prefix with --prefix NAME=IRI."
        )
    return iri
