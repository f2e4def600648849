"""The rule of `--method shared` in DuckDB: self-joins and connected components, round after round.

Usage: shared_baseline.py PEOPLE.csv OUT_DIR
"""

import sys
from pathlib import Path

import duckdb

PEOPLE = "CREATE TABLE people AS SELECT * FROM read_csv($path, all_varchar = true)"
# Values are hashed once, and those that only one record holds are dropped, as are hubs.
TIES = """
CREATE TABLE entity AS SELECT rowid::INTEGER AS record, rowid::INTEGER AS lead FROM people;
CREATE TABLE ties AS
WITH cells AS (
    SELECT
        rowid::INTEGER AS lead,
        lower(trim(first_name) || ' ' || trim(last_name)) AS name,
        try_strptime(dob, ['%Y-%m-%d', '%m/%d/%Y', '%d/%m/%Y'])::DATE::VARCHAR AS dob,
        nullif(right(regexp_replace(phone, '[^0-9]', '', 'g'), 10), '') AS phone,
        lower(trim(email)) AS email
    FROM people
), held AS (UNPIVOT cells ON name, dob, phone, email INTO NAME attribute VALUE text)
SELECT lead, hash(attribute, text) AS value FROM held
QUALIFY count(*) OVER (PARTITION BY value) BETWEEN 2 AND if(attribute IN ('phone', 'email'), 25, 1000);
CREATE TABLE changed AS SELECT lead FROM entity;
"""
# After the first round, only entities that have changed look for new links.
EDGES = """
CREATE OR REPLACE TABLE edges AS
SELECT a.lead AS a, b.lead AS b
FROM (SELECT * FROM ties SEMI JOIN changed USING (lead)) a JOIN ties b ON a.value = b.value AND a.lead {order} b.lead
GROUP BY ALL HAVING count(*) >= 2
"""
COMPONENTS = """
CREATE OR REPLACE TABLE both_ways AS SELECT a, b FROM edges UNION SELECT b, a FROM edges;
CREATE OR REPLACE TABLE moves AS
WITH RECURSIVE labels(node, label) USING KEY (node) AS (
    SELECT a, least(a, min(b)) FROM both_ways GROUP BY a
    UNION ALL
    SELECT known.node, min(offered.label)
    FROM labels offered JOIN both_ways ON offered.node = a JOIN recurring.labels known ON known.node = b
    WHERE offered.label < known.label GROUP BY known.node
)
SELECT * FROM labels;
CREATE OR REPLACE TABLE changed AS SELECT DISTINCT label AS lead FROM moves;
CREATE OR REPLACE TABLE entity AS SELECT record, coalesce(label, lead) AS lead
FROM entity LEFT JOIN moves ON lead = node;
CREATE OR REPLACE TABLE ties AS SELECT DISTINCT coalesce(label, lead) AS lead, value
FROM ties LEFT JOIN moves ON lead = node;
"""
BRIDGE = """
SELECT lead AS entity_id, 'people' AS source, id AS record_id, people.*
FROM people JOIN entity ON people.rowid = record
"""


def main(people: str, out: str) -> None:
    database = duckdb.connect()
    database.execute(PEOPLE, {"path": people})
    database.execute(TIES)
    order = "<"
    while database.execute(EDGES.format(order=order)).fetchone()[0]:
        database.execute(COMPONENTS)
        order = "<>"
    Path(out).mkdir(exist_ok=True)
    database.sql(BRIDGE).write_csv(str(Path(out, "bridge.csv")))


if __name__ == "__main__":
    main(*sys.argv[1:])
