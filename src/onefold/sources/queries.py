"""A database table or query as text."""

from typing import Any

import polars as pl

from onefold.database import Address, connect, quote
from onefold.errors import OnefoldError, choices
from onefold.sources import limits
from onefold.sources.objects import object_columns
from onefold.sources.tidy import tidy

_BATCH = 20_000
_SQLITE_TABLES = "SELECT NULL, name, 1 FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
_POSTGRES_TABLES = """
    SELECT nspname, relname, pg_table_is_visible(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, 2
"""


def read_database(address: Address) -> pl.DataFrame:
    address.allow_options("table", "query")
    label = str(address)
    if len(address.options) > 1:
        raise OnefoldError(f"{label} is given both table= and query=. Keep one.")
    with connect(address, write=False) as connection:
        query = address.options.get("query") or f"SELECT * FROM {_find_table(connection, address)}"
        cursor = connection.cursor() if address.path else _postgres_cursor(connection)
        cursor.execute(query)
        names = [column[0] for column in cursor.description or ()]
        limits.check_columns(len(names), label)
        batches = [pl.DataFrame(schema={f"{position}:": pl.String for position in range(len(names))})]
        while rows := cursor.fetchmany(_BATCH):
            batches.append(_batch(rows, label))
        cursor.close()
    return tidy(_named(pl.concat(batches, how="diagonal"), names), label)


def _batch(rows: list[tuple[Any, ...]], label: str) -> pl.DataFrame:
    """Columns go by position here, as `3:` or `3:.city`, since a join may repeat a name."""
    columns = enumerate(zip(*rows, strict=True))
    return pl.DataFrame(
        [text for position, values in columns for text in object_columns(f"{position}:", values, label)]
    )


def _named(frame: pl.DataFrame, names: list[str]) -> list[pl.Series]:
    columns = []
    for position, name in enumerate(names):
        key = f"{position}:"
        whole, *parts = (frame[own].alias(name + own.removeprefix(key)) for own in frame.columns if own.startswith(key))
        columns += [whole, *parts] if whole.count() or not parts else parts
    return columns


def _find_table(connection: Any, address: Address) -> str:
    """The table's quoted name. It comes from the catalogue, so the URL's text never runs as SQL."""
    tables: dict[str, str] = {}
    shown = []
    for schema, name, visible in connection.execute(_SQLITE_TABLES if address.path else _POSTGRES_TABLES).fetchall():
        spellings = [name] * visible + ([f"{schema}.{name}"] if schema else [])
        tables |= dict.fromkeys(spellings, f"{quote(schema)}.{quote(name)}" if schema else quote(name))
        shown.append(spellings[0])
    wanted = address.options.get("table", "")
    if found := tables.get(wanted) or {name.casefold(): sql for name, sql in tables.items()}.get(wanted.casefold()):
        return found
    problem = f"has no table '{wanted}'" if wanted else "needs ?table=NAME or ?query=SELECT ... at its end"
    raise OnefoldError(f"{address} {problem}. {choices(shown[:50]) if shown else 'The database has no tables.'}")


def _postgres_cursor(connection: Any) -> Any:
    from psycopg.adapt import Loader

    class Moment(Loader):
        """Dates as the server spells them, since Python has none for 'infinity'."""

        def load(self, data: Any) -> str:
            text = bytes(data).decode()
            day, _, time = text.partition(" ")
            return day if time[:9] in ("00:00:00", "00:00:00+", "00:00:00-") else text

    connection.execute("SET DateStyle = ISO")
    for kind in ("date", "timestamp", "timestamptz"):
        connection.adapters.register_loader(kind, Moment)
    return connection.cursor("onefold")  # A named cursor stays on the server, and sends rows as they are fetched.
