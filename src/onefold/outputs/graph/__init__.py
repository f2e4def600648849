"""The graph of records, values and entities, for graph tools and databases."""

from collections.abc import Sequence
from pathlib import Path

from onefold.config import check_choice
from onefold.outputs.graph import databases, graphml
from onefold.outputs.graph.tables import ENTITY, Graph, parts, tables

__all__ = ["Graph", "file_names", "tables", "write"]

GRAPHML = "graph.graphml"


def file_names(format: str, further_kinds: Sequence[str]) -> list[str]:
    check_choice("--graph", format, ("graphml", "csv"))
    if format == "graphml":
        return [GRAPHML]
    return [*(part.file for part in parts([ENTITY, *further_kinds])), *databases.SCRIPTS]


def write(graph: Graph, path: Path) -> None:
    """Write the one of `file_names` that the path ends in."""
    if path.name == GRAPHML:
        graphml.write(graph, path)
    elif path.name in databases.SCRIPTS:
        databases.write_script(graph, path)
    else:
        part = next(part for part in graph if part.file == path.name)
        databases.write_part(part, graph[part], path)
