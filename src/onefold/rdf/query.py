"""The user's SELECT. Only its outline is read here, since servers differ on the rest."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from onefold.errors import OnefoldError
from onefold.outputs.words import short
from onefold.rdf.settings import read_text

_GAP = r"(?:\s|\#[^\n\r]*+)*+"
_STRING = r"""\"{3}(?:\\.|[^\\])*?\"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_IRI = r"<[^<>\s]*>"
_FLAGS = re.IGNORECASE | re.DOTALL
_DECLARATION = re.compile(
    rf"{_GAP}(?:PREFIX{_GAP}(?P<prefix>[\w.-]*):{_GAP}(?P<namespace>{_IRI})|BASE{_GAP}{_IRI}"
    rf"|(?:VERSION|DEFINE\s+\S+){_GAP}(?:{_STRING}|{_IRI}|\w+))",
    _FLAGS,
)
_SELECT = re.compile(rf"{_GAP}SELECT\b", _FLAGS)
_DATASET = rf"(?<![\w?$:.@-])FROM(?![\w:.-]){_GAP}(?:NAMED(?![\w:.-]){_GAP})?(?:{_IRI}|[\w.-]*:[^\s{{]*)"
_FROM = re.compile(rf"{_STRING}|{_IRI}|\#[^\n\r]*|(?P<dataset>{_DATASET})", _FLAGS)  # Not in a string or a comment.


@dataclass(frozen=True)
class Query:
    prologue: str
    select: str
    prefixes: Mapping[str, str]  # that the prologue declares

    @classmethod
    def read(cls, given: str | os.PathLike[str], prefixes: Mapping[str, str], encoding: str | None) -> "Query":
        """From text or a file. Any `prefixes` that it lacks go on its first line, so that line numbers hold."""
        is_text = isinstance(given, str) and re.search(r"\{|^\s*(SELECT|PREFIX)\s", given, _FLAGS)
        text = str(given) if is_text else read_text(Path(given), "query", encoding)
        end, declared = 0, {}
        while declaration := _DECLARATION.match(text, end):
            end = declaration.end()
            if declaration["namespace"]:
                declared[declaration["prefix"]] = declaration["namespace"][1:-1]
        # Some servers would carry out an update that is sent as a query.
        if not _SELECT.match(text, end):
            raise OnefoldError(
                "The query must be a SELECT, after any PREFIX name: <IRI> lines, "
                f"but it reads {short(text[end:].strip(), 20)!r} there."
            )
        added = "".join(f"PREFIX {name}: <{iri}> " for name, iri in prefixes.items() if name not in declared)
        return cls(added + text[:end], text[end:], {**prefixes, **declared})

    @property
    def text(self) -> str:
        return self.prologue + self.select

    @property
    def dataset(self) -> str:
        """Its FROM clauses."""
        return " ".join(found["dataset"] for found in _FROM.finditer(self.select) if found["dataset"])

    @property
    def counting(self) -> str:
        """A query for the number of its rows. FROM moves out, because a subquery may have none."""
        inner = _FROM.sub(lambda found: " " if found["dataset"] else found[0], self.select)
        return f"{self.prologue}\nSELECT (COUNT(*) AS ?onefold_rows) {self.dataset} WHERE {{ {{ {inner}\n}} }}"
