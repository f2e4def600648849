"""Database URLs and connections, for reading and writing alike.

A URL's text may hold a password, so it is never shown. Messages show an `Address`, which leaves it out.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_plus

from onefold.errors import OnefoldError

_OWN_OPTIONS = ("table", "query", "schema", "prefix")
_URL = re.compile(r"[a-z][\w+.:-]+://|(sqlite|postgres(ql)?)(\+\w+)?:", re.IGNORECASE)
_SQLITE = re.compile(r"sqlite(\+\w+)?:///(?P<path>[^?]+)(\?(?P<options>.*))?", re.IGNORECASE | re.DOTALL)
# The password runs to the last @ before the options, so its own @, / and # need no escaping.
_POSTGRES = re.compile(
    r"""postgres(ql)?(\+\w+)?://
    ((?P<user>[^:/?]*)(:(?P<password>((?!\?\w+=).)*))?@)?
    (\[(?P<ipv6>[\da-f:.]+)\]|(?P<host>[^:/?@]*))(:(?P<port>\d+))?
    (/(?P<dbname>[^?@]*))?(\?(?P<options>.*))?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def is_url(text: object) -> bool:
    """Whether this is meant as a URL and not as a path, even if it is not a valid one."""
    return isinstance(text, str) and _URL.match(text) is not None


def quote(name: str) -> str:
    """A table or column name as SQL."""
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Address:
    """A SQLite file if it has a path, or else a PostgreSQL database."""

    path: Path | None
    options: dict[str, str]
    settings: dict[str, str] = field(repr=False)  # For libpq, with the password.

    @classmethod
    def parse(cls, url: str) -> "Address":
        if match := _SQLITE.fullmatch(url):
            return cls(Path(unquote(match["path"])).expanduser(), _parse_options(match["options"]), {})
        if match := _POSTGRES.fullmatch(url):
            parts = match.groupdict() | {"host": match["ipv6"] or match["host"]}
            settings = {
                key: unquote(parts[key]) for key in ("user", "password", "host", "port", "dbname") if parts[key]
            }
            settings |= _parse_options(match["options"])
            return cls(None, {key: settings.pop(key) for key in _OWN_OPTIONS if key in settings}, settings)
        raise OnefoldError(
            "This URL is not understood. Write sqlite:///FILE or postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with a ? in the password as %3F."
        )

    @property
    def name(self) -> str:
        return self.path.stem if self.path else self.settings.get("dbname", "postgresql")

    def __str__(self) -> str:
        if self.path:
            return f"sqlite:///{self.path}"
        server = ":".join(self.settings[key] for key in ("host", "port") if key in self.settings)
        return f"postgresql://{server}/{self.settings.get('dbname', '')}"

    def allow_options(self, *allowed: str) -> None:
        for option in self.options:
            if option not in allowed:
                raise OnefoldError(f"{self} cannot take {option}= here. Use {'= or '.join(allowed)}=.")


@contextmanager
def connect(address: Address, *, write: bool) -> Iterator[Any]:
    """A connection in one transaction, which is lost unless the caller commits it."""
    failure: type[Exception] = sqlite3.Error if address.path else _psycopg().Error
    try:
        with closing(_open_sqlite(address.path, write) if address.path else _open_postgres(address, write)) as opened:
            yield opened
    except failure as error:
        outcome = "Nothing was written." if write else "Check the URL and its table or query."
        raise OnefoldError(f"{address}: {_reason(error, address)}. {outcome}") from None


def _parse_options(text: str | None) -> dict[str, str]:
    # A query with spaces in it was typed, not escaped: it runs to the end, and its %, + and & are SQL.
    text, options = text or "", {}
    if typed := re.search(r"(?:^|&)query=([^&]*\s.*)", text, re.DOTALL):
        text, options = text[: typed.start()], {"query": typed[1]}
    for pair in filter(None, text.split("&")):
        key, _, value = pair.partition("=")
        options[key] = unquote_plus(value) if key == "query" else unquote(value)
    return options


def _open_sqlite(path: Path, write: bool) -> sqlite3.Connection:
    if not (path.parent if write else path).exists():
        raise OnefoldError(
            f"{path.parent if write else path} does not exist. "
            "Write sqlite:///FILE for a relative path, and sqlite:////FILE for an absolute one."
        )
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode={'rwc' if write else 'ro'}", uri=True)
    try:
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _open_postgres(address: Address, write: bool) -> Any:
    psycopg = _psycopg()
    try:
        connection = psycopg.connect(**{"connect_timeout": "10", **address.settings, "client_encoding": "utf8"})
    except psycopg.Error as error:
        # An unknown option may be the tail of a password that holds an &.
        unknown = isinstance(error, psycopg.ProgrammingError)
        reason = "one of its options is not valid" if unknown else _reason(error, address)
    else:
        connection.read_only = not write
        return connection
    # Raised out here so that the driver's error, which holds the password, is not even its context.
    raise OnefoldError(f"Cannot connect to {address}: {reason}. Check the URL, and that the server is running.")


def _psycopg() -> Any:
    try:
        import psycopg
    except ImportError:
        raise OnefoldError('PostgreSQL needs a driver. Install it with: pip install ".[postgres]"') from None
    return psycopg


def _reason(error: Exception, address: Address) -> str:
    reason = str(error).strip().partition("\n")[0].rstrip(".")
    for key, value in address.settings.items():
        if "password" in key and value:
            reason = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", "***", reason)
    return reason
