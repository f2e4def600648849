"""Our terms. In the target graph, every triple that uses one as its predicate or class is ours to replace."""

NAMESPACE = "urn:onefold:"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"


def ours(name: str) -> str:
    return f"<{NAMESPACE}{name}>"


RUN, ENTITY = ours("Run"), ours("Entity")
EDGE_TYPE = ours("edgeType")
LINKED = ours("linked")  # beside each edge that we added, which tells it from the user's own edges of that type
