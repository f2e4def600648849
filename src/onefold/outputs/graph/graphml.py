"""A graph as one GraphML file."""

from pathlib import Path

import polars as pl

from onefold.outputs.graph.tables import Graph, Part
from onefold.outputs.graph.types import type_of

_BATCH = 100_000  # rows
# XML cannot hold most control characters in any form, so each becomes its picture, such as ␛.
_ESCAPES = {chr(code): chr(0x2400 + code) for code in range(32)} | dict.fromkeys("\ufffe\uffff", "\ufffd")
_ESCAPES |= {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}

Keys = dict[tuple[str, str, str], str]  # by element, name and type


def write(graph: Graph, path: Path) -> None:
    keys = _keys(graph)
    head = ['<?xml version="1.0" encoding="UTF-8"?>', '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    head += [
        f'<key id="{key}" for="{element}" attr.name="{name}" attr.type="{type}"/>'
        for (element, name, type), key in keys.items()
    ]
    with path.open("wb", buffering=0) as file:
        file.write("\n".join([*head, '<graph edgedefault="directed">\n']).encode())
        for part, table in graph.items():
            line = _line(part, table.schema, keys)
            for batch in table.iter_slices(_BATCH):
                batch.lazy().select(line).collect().write_csv(file, include_header=False, quote_style="never")
        file.write(b"</graph>\n</graphml>\n")


def _element(part: Part) -> str:
    return "edge" if part.ends else "node"


def _properties(part: Part, schema: pl.Schema) -> dict[str, tuple[str, str, str]]:
    typed = {"label": pl.String(), **schema}
    return {name: (_element(part), name, type_of(typed[name]).plain) for name in typed if name not in part.keys}


def _keys(graph: Graph) -> Keys:
    declared = dict.fromkeys(key for part, table in graph.items() for key in _properties(part, table.schema).values())
    return {key: f"d{number}" for number, key in enumerate(declared)}


def _line(part: Part, schema: pl.Schema, keys: Keys) -> pl.Expr:
    """A row as its element. An empty cell gives no `data`."""
    pieces = [
        pl.format('<edge source="{}" target="{}">', *part.keys) if part.ends else pl.format('<node id="{}">', "id")
    ]
    for name, key in _properties(part, schema).items():
        text = pl.lit(part.label) if name == "label" else pl.col(name).cast(pl.String).str.replace_many(_ESCAPES)
        pieces.append(pl.concat_str(pl.lit(f'<data key="{keys[key]}">'), text, pl.lit("</data>")))
    return pl.concat_str(*pieces, pl.lit(f"</{_element(part)}>"), ignore_nulls=True)
