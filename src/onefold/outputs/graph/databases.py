"""A graph as CSV files, with a script that loads them into each of three databases.

Neo4j reads the meaning of a column from its header. The others go by position, so one set of files serves all.
"""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from onefold.outputs.frames import BRIDGE_COLUMNS, MASTER_COLUMNS
from onefold.outputs.graph.tables import Graph, Part
from onefold.outputs.graph.types import type_of

_OUR_PROPERTIES = {*BRIDGE_COLUMNS, *MASTER_COLUMNS, "field", "value", "identical"}


def write_part(part: Part, table: pl.DataFrame, path: Path) -> None:
    """Plain RFC 4180. A database would keep the apostrophe that guards a spreadsheet from formulas."""
    keys = (":START_ID", ":END_ID") if part.ends else ("id:ID",)
    typed = [f"{name}:{type_of(dtype).plain}".removesuffix(":string") for name, dtype in _properties(part, table)]
    table.rename(dict(zip(table.columns, [*keys, *typed], strict=True))).write_csv(path)


def _properties(part: Part, table: pl.DataFrame) -> list[tuple[str, pl.DataType]]:
    return list(table.schema.items())[len(part.keys) :]


def _ends(part: Part) -> list[str]:
    return [Part(end).label for end in part.ends]


def _ladybug(graph: Graph) -> list[str]:
    # Only the serial reader takes line breaks inside quotes.
    dialect = "HEADER=true, AUTO_DETECT=false, PARALLEL=false, ESCAPE='\"'"
    lines = ["// Run in this folder: lbug graph.lbug < load_ladybug.cypher"]
    for part, table in graph.items():
        keys = "FROM `{}` TO `{}`".format(*_ends(part)) if part.ends else "id STRING PRIMARY KEY"
        columns = [keys, *(f"`{name}` {type_of(dtype).ladybug}" for name, dtype in _properties(part, table))]
        lines.append(f"CREATE {'REL' if part.ends else 'NODE'} TABLE `{part.label}`({', '.join(columns)});")
        lines.append(f"COPY `{part.label}` FROM '{part.file}' ({dialect});")
    return lines


def _neo4j(graph: Graph) -> list[str]:
    files = [f"  --{'relationships' if part.ends else 'nodes'}={part.label}={part.file} \\" for part in graph]
    return [
        "# Run in this folder, to fill a new database: sh load_neo4j.sh [DATABASE]",
        'neo4j-admin database import full "${1:-neo4j}" \\',
        *files,
        "  --multiline-fields=true",
    ]


def _tigergraph(graph: Graph) -> list[str]:
    schema, files, loads = [], [], []
    for part, table in graph.items():
        # GSQL cannot quote a name, and reserves many that users' columns have, such as `order` and `group`.
        columns = [
            f"{name if name in _OUR_PROPERTIES else name + '_'} {type_of(dtype).tigergraph}"
            for name, dtype in _properties(part, table)
        ]
        keys = "FROM {}, TO {}".format(*_ends(part)) if part.ends else "PRIMARY_ID id STRING"
        element = "EDGE" if part.ends else "VERTEX"
        schema.append(f"CREATE {'UNDIRECTED ' * bool(part.ends)}{element} {part.label} ({', '.join([keys, *columns])})")
        files.append(f'  DEFINE FILENAME {part.name}_file = "./{part.file}";')
        loads.append(
            f"  LOAD {part.name}_file TO {element} {part.label} "
            f"VALUES ({', '.join(f'${at}' for at in range(table.width))}) "
            'USING HEADER="true", SEPARATOR=",", QUOTE="double";'
        )
    return [
        "// Run in this folder: gsql load_tigergraph.gsql",
        "// TigerGraph's file loader misreads a value that holds a double quote or a line break.",
        *schema,
        f"CREATE GRAPH onefold ({', '.join(part.label for part in graph)})",
        "USE GRAPH onefold",
        "CREATE LOADING JOB load_onefold FOR GRAPH onefold {",
        *files,
        *loads,
        "}",
        "RUN LOADING JOB load_onefold",
    ]


SCRIPTS: dict[str, Callable[[Graph], list[str]]] = {
    "load_ladybug.cypher": _ladybug,
    "load_neo4j.sh": _neo4j,
    "load_tigergraph.gsql": _tigergraph,
}


def write_script(graph: Graph, path: Path) -> None:
    path.write_text("\n".join(SCRIPTS[path.name](graph)) + "\n", encoding="utf-8", newline="\n")
