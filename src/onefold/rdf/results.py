"""The answer to a SELECT as a frame of terms, with a column for each variable and a null where it is unbound."""

import io

import polars as pl

from onefold.rdf.terms import literals

TSV, JSON = "text/tab-separated-values", "application/sparql-results+json"
_TERM = pl.Struct(dict.fromkeys(("type", "value", "datatype", "xml:lang"), pl.String))


def from_tsv(body: bytes) -> pl.DataFrame:
    frame = pl.read_csv(body, separator="\t", quote_char=None, infer_schema=False)
    return frame.rename(lambda name: name.lstrip("?$"))


def from_json(body: bytes) -> pl.DataFrame:
    def part(name: str, key: str, item: pl.DataType) -> pl.Series:
        schema = {name: pl.Struct({key: pl.List(item)})}
        found = pl.read_json(io.BytesIO(body), schema=schema)[name].struct.field(key)[0]
        if found is None:
            raise ValueError(f"it has no {name}")
        return found

    variables = part("head", "vars", pl.String()).to_list()
    rows = part("results", "bindings", pl.Struct(dict.fromkeys(variables, _TERM)))
    return pl.DataFrame({name: _spelled(rows.struct.field(name).struct.unnest()) for name in variables})


def _spelled(parts: pl.DataFrame) -> pl.Series:
    kind, value = pl.col("type"), pl.col("value")
    suffix = pl.coalesce("@" + pl.col("xml:lang"), "^^<" + pl.col("datatype") + ">", pl.lit(""))
    return parts.select(
        pl.when(kind == "uri")
        .then("<" + value + ">")
        .when(kind == "bnode")
        .then(pl.lit("_:blank"))
        .otherwise(pl.lit(literals(parts["value"])) + suffix)
    ).to_series()
