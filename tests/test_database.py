"""Reading and writing SQLite and a real PostgreSQL."""

import logging
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import psycopg
import pytest

from onefold.errors import OnefoldError
from onefold.outputs.database import check, is_url, write_tables
from onefold.sources import read

BRIDGE = pl.DataFrame({"id": ["007", "\\."], "score": [0.5, None], "size": [2, 1], 'a "%s?': ["=é,\n", None]})


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    return f"sqlite:///{tmp_path}/crm.db" if request.param == "sqlite" else request.getfixturevalue("postgres")


def sql(url, *statements):
    """Run statements with the driver alone, and give the rows of the last."""
    path = url.removeprefix("sqlite:///")
    with closing(psycopg.connect(url) if path == url else sqlite3.connect(path)) as connection:
        for statement in statements:
            cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else None
        connection.commit()
        return rows


@pytest.fixture
def people(url):
    sql(
        url,
        'CREATE TABLE "People" (id TEXT, name TEXT, size DOUBLE PRECISION, born DATE)',
        """INSERT INTO "People" VALUES ('007', 'Abe & Zoë', 123.0, '1984-07-02'), ('008', '', 1.5, NULL)""",
    )
    return url


def test_is_url():
    assert all(map(is_url, ["sqlite:///a.db", "postgres://host/db", "postgresql+psycopg://host", "mysql://host"]))
    assert not any(map(is_url, ["out", "C://out", "crm=sqlite:///a.db", Path("out")]))


def test_read_a_table(people):
    (source,) = read(f"{people}?table=people")
    assert (source.name, source.frame.columns) == ("people", ["id", "name", "size", "born"])
    assert source.frame.rows() == [("007", "Abe & Zoë", "123", "1984-07-02"), ("008", None, "1.5", None)]


@pytest.mark.parametrize(
    "query",
    [
        """SELECT id, size + 1 AS id FROM "People" WHERE name LIKE '%be & Z%';""",
        "SELECT+id,size%2B1+AS+id+FROM+%22People%22+WHERE+size>2",
    ],
)
def test_read_a_query_typed_or_escaped(people, query):
    (source,) = read(f"crm={people}?query={query}")
    assert (source.name, source.frame.to_dicts()) == ("crm", [{"id": "007", "id_2": "124"}])


def test_a_query_with_no_rows_keeps_its_columns(people):
    frame = read(f'{people}?query=SELECT name FROM "People" WHERE 1 = 0')[0].frame
    assert (frame.schema, frame.height) == ({"name": pl.String}, 0)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("", r"needs \?table=NAME.*Choose from: People"),
        ("?table=persons", "no table 'persons'. Choose from: People"),
        ("?query=SELECT nope", "nope"),
        ('?query=DELETE FROM "People"', "Check the URL"),
    ],
)
def test_mistakes_in_reading(people, ending, message):
    with pytest.raises(OnefoldError, match=message):
        read(people + ending)
    assert sql(people, 'SELECT count(*) FROM "People"') == [(2,)]


def test_postgres_types_and_schemas(postgres):
    sql(
        postgres,
        "CREATE SCHEMA crm",
        """CREATE VIEW crm.people AS SELECT ARRAY['1', '2'] tel, '{"city": "Köln"}'::jsonb home, 1.50 amount,
           'infinity'::date until, '2020-01-02'::timestamptz since, '2020-01-02 03:04'::timestamp seen, true ok""",
    )
    (source,) = read(f"{postgres}?table=crm.people")
    assert source.name == "people"
    assert source.frame.columns == ["tel", "home.city", "amount", "until", "since", "seen", "ok"]
    assert source.frame.rows() == [("1; 2", "Köln", "1.50", "infinity", "2020-01-02", "2020-01-02 03:04:00", "true")]
    write_tables(f"{postgres}?schema=crm", {"bridge": BRIDGE})
    assert sql(postgres, "SELECT * FROM crm.bridge") == BRIDGE.rows()


def test_tables_are_written_exactly_and_replaced(url):
    write_tables(url, {"bridge": BRIDGE.head(1), "master": BRIDGE.select("id")})
    check(url, ["bridge", "master"])
    write_tables(url, {"bridge": BRIDGE})
    assert sql(url, "SELECT * FROM bridge") == BRIDGE.rows()
    assert sql(url, "SELECT * FROM master") == [("007",), ("\\.",)]


def test_a_table_of_the_users_is_never_replaced(url):
    write_tables(url, {"bridge": BRIDGE, "master": BRIDGE})
    sql(url, "DROP TABLE master", "CREATE TABLE MASTER AS SELECT 1 AS mine")
    with pytest.raises(OnefoldError, match="'master' that onefold did not make"):
        check(url, ["bridge", "master"])
    with pytest.raises(OnefoldError, match="'master' that onefold did not make"):
        write_tables(url, {"bridge": BRIDGE.head(1), "master": BRIDGE})
    write_tables(f"{url}?prefix=new_", {"master": BRIDGE})
    assert sql(url, "SELECT * FROM master") == [(1,)]
    assert sql(url, "SELECT * FROM bridge") == sql(url, "SELECT * FROM new_master") == BRIDGE.rows()


def test_column_names_that_clash_in_a_database(url):
    write_tables(url, {"bridge": pl.DataFrame({"Name": "a", "name": "b", "é" * 40 + "1": "c", "é" * 40 + "2": "d"})})
    frame = read(f"{url}?table=bridge")[0].frame
    assert (frame.columns[:2], frame.rows()) == (["Name", "name_2"], [("a", "b", "c", "d")])


def test_no_sqlite_file_is_made_by_reading_or_checking(tmp_path):
    with pytest.raises(OnefoldError, match=r"crm\.db does not exist"):
        read(f"sqlite:///{tmp_path}/crm.db?table=people")
    check(f"sqlite:///{tmp_path}/crm.db", ["bridge"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("password", ["p@ss/w:rd#?", "p%40ss%2Fw%3Ard%23%3F"])
def test_a_password_may_hold_signs(postgres, password):
    sql(postgres, "DROP ROLE IF EXISTS guest", "CREATE ROLE guest LOGIN PASSWORD 'p@ss/w:rd#?'")
    url = postgres.replace("tester:open-sesame", f"guest:{password}")
    assert read(f"{url}?query=SELECT 'a@b'")[0].frame.item() == "a@b"


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://tester:wrong-sesame@{server}?table=t",
        "postgresql://tester:open-sesame@{server}_missing?table=t",
        "postgresql://tester:open-sesame@{server}?table=missing",
        "postgresql://tester:open-sesame@{server}?query=SELECT nope",
        "postgresql://{server}?user=tester&password=wrong&sesame=1&table=t",
        "postgresql://tester:wrong?sesame=1@{server}",
        "postgresql:/tester:open-sesame@{server}",
        "mysql://tester:open-sesame@{server}",
        " postgresql://tester:wrong-sesame@{server}",
    ],
)
def test_passwords_reach_no_message_or_log(postgres, caplog, form):
    caplog.set_level(logging.DEBUG)
    url = form.format(server=postgres.partition("@")[2])
    for attempt in (lambda: read(url), lambda: read(f"crm={url}"), lambda: read(Path(url)), lambda: check(url, ["t"])):
        with pytest.raises(OnefoldError) as caught:
            attempt()
        error = caught.value
        while error:
            assert "sesame" not in repr(error)
            error = error.__cause__ or error.__context__
    assert "sesame" not in caplog.text


def test_a_missing_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(OnefoldError, match=r"\.\[postgres\]"):
        read("postgresql://127.0.0.1/crm?table=people")
