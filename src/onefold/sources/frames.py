"""Typed tables as text: Polars, pandas and Arrow."""

import sys
from typing import Any, Protocol, TypeAlias, TypeGuard

import polars as pl

from onefold.errors import OnefoldError
from onefold.sources import limits
from onefold.sources.objects import LIST_SEPARATOR, object_columns
from onefold.sources.tidy import tidy


class ArrowTable(Protocol):
    """Any table that speaks Arrow's interface, as those of pandas, PyArrow and DuckDB do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Table: TypeAlias = pl.DataFrame | pl.LazyFrame | ArrowTable


def is_table(item: object) -> TypeGuard[Table]:
    return isinstance(item, pl.LazyFrame) or _is_pandas(item) or hasattr(item, "__arrow_c_stream__")


def read_table(table: Table, label: str) -> pl.DataFrame:
    if _is_pandas(table):
        return tidy(_pandas_columns(table, label), label)
    try:
        frame = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    except pl.exceptions.PolarsError as error:
        raise OnefoldError(f"{label} cannot be read: {error}") from error
    limits.check_columns(frame.width, label)
    return tidy([text for column in frame for text in _text_columns(column, label)], label)


def _is_pandas(item: object) -> bool:
    # Whoever holds a pandas table has imported pandas, so we need not.
    return isinstance(item, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _pandas_columns(table: Any, label: str) -> list[pl.Series]:
    limits.check_columns(len(table.columns), label)
    if any(name is not None and name not in table.columns for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)  # A named index is usually the record id.
    columns = []
    for header, values in table.items():
        name = " ".join(map(str, header)) if isinstance(header, tuple) else str(header)
        if values.dtype.kind in "iuf" and not hasattr(values.dtype, "na_value"):
            columns += _text_columns(pl.Series(name, values.to_numpy()), label)
        else:  # Polars would need PyArrow for these, and refuses a mix of types.
            columns += object_columns(name, values.astype(object).where(values.notna(), None).tolist(), label)
    return columns


def _text_columns(column: pl.Series, label: str) -> list[pl.Series]:
    dtype = column.dtype
    if dtype == pl.List(pl.String):
        items = column.alias("items").list.eval(pl.element().filter(pl.element() != ""))
        return [items.list.join(LIST_SEPARATOR).alias(column.name)]
    if dtype.is_nested() or dtype == pl.Object:
        return object_columns(column.name, column.to_list(), label)
    return [column.alias("value").to_frame().select(_text(pl.col("value"), dtype)).to_series().alias(column.name)]


def _text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_float():
        whole = pl.when(value == value.floor()).then(value.cast(pl.Int64, strict=False))
        return pl.coalesce(whole.cast(pl.String), value.fill_nan(None).cast(pl.String))
    if isinstance(dtype, pl.Datetime):
        moment = value.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
        return moment.str.replace(r" 00:00:00([+-].*)?$", "")
    if dtype == pl.Time:
        return value.dt.to_string("%H:%M:%S%.f")
    if dtype == pl.Duration:
        return value.dt.to_string("iso")
    if dtype == pl.Binary:
        return value.bin.encode("hex")
    return value.cast(pl.String)
