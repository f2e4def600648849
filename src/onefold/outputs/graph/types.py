"""What each format calls the type of a property."""

from typing import NamedTuple

import polars as pl


class Type(NamedTuple):
    plain: str  # in GraphML and Neo4j
    ladybug: str
    tigergraph: str


def type_of(dtype: pl.DataType) -> Type:
    if dtype.is_integer():
        return Type("long", "INT64", "INT")
    if dtype.is_float():
        return Type("double", "DOUBLE", "DOUBLE")
    return Type("boolean", "BOOLEAN", "BOOL") if dtype == pl.Boolean else Type("string", "STRING", "STRING")
