"""Invented people as RDF, and ways to look at links."""

import json
from collections.abc import Iterable
from pathlib import Path

import polars as pl
from people import ODILE, TOBIAH, table

from onefold.rdf import Links

EX = "http://example.org/"
MATCH = "tag:stardog:api:entityMatch"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
TRIO = table(a=ODILE, b=ODILE | {"first_name": "Odille"}, c=TOBIAH)


def as_triples(frame: pl.DataFrame) -> list[str]:
    """Rows with one id are one thing."""
    return [
        f"<{EX}{row['id']}> <{EX}{name}> {json.dumps(value, ensure_ascii=False)} ."
        for row in frame.iter_rows(named=True)
        for name, value in row.items()
        if value is not None
    ]


def as_file(frame: pl.DataFrame, folder: Path, more: str = "") -> Path:
    path = folder / "people.ttl"
    path.write_text("\n".join([f"@prefix : <{EX}> .", *as_triples(frame), more]), encoding="utf-8")
    return path


def select(columns: Iterable[str] = ODILE, graph: str | None = None, more: str = "") -> str:
    names = [name for name in columns if name != "id"]
    patterns = " ".join(f"OPTIONAL {{ ?person :{name} ?{name} }}" for name in names)
    variables = "*" if more else " ".join(f"?{name}" for name in ["person", *names])
    dataset = f"FROM <{graph}>" if graph else ""
    return f"PREFIX : <{EX}> SELECT {variables} {dataset} WHERE {{ ?person :id [] . {patterns} {more} }}"


def entities(links: Links) -> set[frozenset[str]]:
    ids = links.members.group_by("entity_id").agg(pl.col("iri").str.strip_prefix(EX))["iri"]
    return set(map(frozenset, ids.to_list()))
