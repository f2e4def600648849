"""Replace our triples in a server's graph.

A request has a size limit, and only a single operation is atomic on every server. So the new triples go to a staging
graph in batches, and one DELETE/INSERT then swaps them for the old.
"""

import hashlib
from contextlib import suppress

import polars as pl

from onefold.errors import OnefoldError
from onefold.rdf.server import Server
from onefold.rdf.vocabulary import EDGE_TYPE, ENTITY, LINKED, NAMESPACE, RUN, TYPE, ours

BATCH = 2000  # triples; Virtuoso's parser gives up just short of 5,000
_OURS = f'?s ?p ?o FILTER (STRSTARTS(STR(?p), "{NAMESPACE}") || (?p = {TYPE} && ?o IN ({RUN}, {ENTITY})))'


def staging_graph(graph: str) -> str:
    """The same on every run, so that a user can be granted it, and what a killed run left is cleared."""
    return ours("staging:" + hashlib.sha256(graph[1:-1].encode()).hexdigest()[:16])


def publish(server: Server, triples: pl.DataFrame, run: str, edge: str, graph: str) -> None:
    """`triples` hold no edges: the swap makes one for each `LINKED`."""
    staging = staging_graph(graph)
    drop, outcome = f"DROP SILENT GRAPH {staging}", "The earlier links are unchanged."
    try:
        server.update(drop)
        _stage(server, triples, staging)
        server.update(_disown(edge, graph, staging))
        expected = _size(server, f"GRAPH {staging} {{ ?s ?p ?o }}")
        outcome = f"{graph} may hold the earlier links or the new ones. Run again to be sure."
        server.update(_swap(run, edge, graph, staging))
        if _size(server, f"GRAPH {graph} {{ {run} {TYPE} {RUN} . {_OURS} }}") != expected:
            raise OnefoldError(f"{server} did not take all the new triples. Is another run writing to this graph?")
    except OnefoldError as error:
        raise OnefoldError(f"{error} {outcome}") from None
    finally:
        with suppress(OnefoldError):
            server.update(drop)


def _size(server: Server, pattern: str) -> int:
    return server.count(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")


def _stage(server: Server, triples: pl.DataFrame, staging: str) -> None:
    for batch in triples.iter_slices(BATCH):
        lines = batch.select(pl.concat_str(pl.all(), separator=" ").str.join(" .\n")).item()
        server.update(f"INSERT DATA {{ GRAPH {staging} {{\n{lines} .\n}} }}")
    staged = _size(server, f"GRAPH {staging} {{ ?s ?p ?o }}")
    if staged != len(triples):
        raise OnefoldError(
            f"{server} holds {staged:,} triples in {staging}, where {len(triples):,} were sent. Check that both "
            "endpoints are of one database, that the user may read that graph, and that no other run is writing to it."
        )


def _disown(edge: str, graph: str, staging: str) -> str:
    """An edge that the user has stated stays theirs, so no later run deletes it."""
    return f"""
        DELETE {{ GRAPH {staging} {{ ?s {LINKED} ?o }} }}
        WHERE {{
            GRAPH {graph} {{ ?s {edge} ?o }}
            FILTER NOT EXISTS {{ GRAPH {graph} {{ ?s {LINKED} ?o . ?run {EDGE_TYPE} {edge} }} }}
        }}"""


def _swap(run: str, edge: str, graph: str, staging: str) -> str:
    """It does nothing once the staging graph is gone, as when a request that timed out is carried out late."""
    return f"""
        DELETE {{ GRAPH {graph} {{ ?s ?p ?o }} }}
        INSERT {{ GRAPH {graph} {{ ?newS ?newP ?newO . ?duplicate {edge} ?first }} }}
        WHERE {{
            GRAPH {staging} {{ {run} {TYPE} {RUN} }}
            {{ GRAPH {graph} {{ ?run {EDGE_TYPE} ?p . ?s {LINKED} ?o }} }}
            UNION {{ GRAPH {graph} {{ {_OURS} }} }}
            UNION {{ GRAPH {staging} {{ ?newS ?newP ?newO }} }}
            UNION {{ GRAPH {staging} {{ ?duplicate {LINKED} ?first }} }}
        }}"""
