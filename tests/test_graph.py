"""The graph, as real readers see it."""

import csv
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import ladybug
import networkx as nx
import polars as pl
import pytest

import onefold
from onefold import OnefoldError, Result, sample

AWKWARD = '=say "hi", <b> & ]]> \\"\r\nZoë\x1b\\'
PEOPLE = pl.DataFrame(
    [
        ("1", "Odile", "Marsh", "1984-07-02", "odile@example.com", "12 Alder Road", AWKWARD, "007"),
        ("2", "Odile", "Marsh", "1984-07-02", "odile@example.com", "12 Alder Road", None, None),
        ("3", "Odile", "Marhs", "1984-07-02", "ODILE@example.com", None, None, None),
        ("4", "Tobias", "Marsh", "1951-11-23", "tobias@example.com", "12 Alder Rd", None, None),
        ('5 "<x>', "Wen", "Zhao", "1990-01-15", "wen@example.com", "7 Quarry Lane", None, None),
    ],
    schema=["id", "first_name", "last_name", "dob", "email", "street", "Order `note`", "label"],
    orient="row",
)
CONFIG = """
id = "id"
match_on = ["first_name", "last_name", "dob", "email", "street"]
[entities.household]
method = "shared"
min_shared = 1
match_on = ["street"]
"""


@pytest.fixture(scope="module")
def result(tmp_path_factory: pytest.TempPathFactory) -> Result:
    config = tmp_path_factory.mktemp("graph") / "onefold.toml"
    config.write_text(CONFIG)
    return onefold.resolve({"crm": PEOPLE}, config=config)


def into_ladybug(folder: Path) -> Callable[[str], list[list[object]]]:
    connection = ladybug.Connection(ladybug.Database(":memory:", buffer_pool_size=1 << 28, max_db_size=1 << 30))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        connection.execute((folder / "load_ladybug.cypher").read_text())
    return lambda query: connection.execute(query).get_all()


def test_ladybug_loads_the_files_and_answers_cypher(result: Result, tmp_path: Path) -> None:
    result.write(tmp_path, graph="csv")
    ask = into_ladybug(tmp_path)
    assert ask(
        "MATCH (r:Record)-[:IN_ENTITY]->(e:Entity) RETURN e.first_name AS name, e.records, count(r) ORDER BY name"
    ) == [["Odile", 3, 3], ["Tobias", 1, 1], ["Wen", 1, 1]]
    assert ask(
        "MATCH (:Record {record_id: '4'})-[:HAS_VALUE]->(v:Value)<-[:HAS_VALUE]-(:Record {record_id: '1'}) "
        "RETURN v.field, v.value, v.records ORDER BY v.field"
    ) == [["street", "12 alder rd", 3], ["surname", "marsh", 3]]
    assert ask(
        "MATCH (:Record {record_id: '3'})-[:SAME_AS*1..2]-(r:Record) WHERE r.record_id <> '3' "
        "RETURN DISTINCT r.record_id ORDER BY r.record_id"
    ) == [["1"], ["2"]]
    assert ask("MATCH ()-[s:SAME_AS]->() RETURN s.identical, s.score > 0.9 ORDER BY s.identical") == [
        [False, True],
        [True, True],
    ]
    assert ask("MATCH (:Record {record_id: '3'})-[:IN_HOUSEHOLD]->(h) RETURN h.entities, h.records") == [[2, 4]]
    assert ask("MATCH (r:Record {record_id: '1'}) RETURN r.order_note, r.label_2") == [[AWKWARD, "007"]]


def test_networkx_reads_the_graphml(result: Result, tmp_path: Path) -> None:
    result.write(tmp_path, graph="graphml")
    graph = nx.read_graphml(tmp_path / "graph.graphml")
    assert Counter(label for _, label in graph.nodes("label")) == {
        "Record": 5,
        "Value": 14,
        "Entity": 3,
        "Household": 2,
    }
    edges = Counter(label for *_, label in graph.edges(data="label"))
    assert edges == {"HAS_VALUE": 24, "SAME_AS": 2, "IN_ENTITY": 5, "IN_HOUSEHOLD": 5}
    records = {data["record_id"]: node for node, data in graph.nodes(data=True) if data["label"] == "Record"}
    assert list(records) == PEOPLE["id"].to_list()
    assert graph.nodes[records["1"]]["order_note"] == AWKWARD.replace("\x1b", "␛")
    scores = [score for *_, score in graph.to_undirected().edges(records["3"], data="score") if score]
    assert scores == [result.bridge["score"][2]]


@pytest.mark.parametrize("method", ["probabilistic", "shared", "tfidf"])
def test_same_as_edges_connect_exactly_the_entities(tmp_path: Path, method: str) -> None:
    people = pl.read_csv(sample.path(), separator="\t", infer_schema=False, n_rows=300)
    result = onefold.resolve({"a": people[:150], "b": people[150:]}, method=method, out=tmp_path, graph="csv")
    records = pl.read_csv(tmp_path / "nodes_record.csv")
    graph = nx.Graph(pl.read_csv(tmp_path / "edges_same_as.csv").select(":START_ID", ":END_ID").rows())
    graph.add_nodes_from(records["id:ID"])
    entities = records.group_by("entity_id").agg("id:ID")["id:ID"]
    assert sorted(map(sorted, nx.connected_components(graph))) == sorted(map(sorted, entities))
    assert len(entities) == len(result.master) < 290


def test_the_other_scripts_name_every_file_and_column(result: Result, tmp_path: Path) -> None:
    result.write(tmp_path, graph="csv")
    neo4j, tigergraph = ((tmp_path / name).read_text() for name in ("load_neo4j.sh", "load_tigergraph.gsql"))
    files = [*tmp_path.glob("nodes_*"), *tmp_path.glob("edges_*")]
    assert len(files) == 8
    assert all(file.name in neo4j and file.name in tigergraph for file in files)
    assert "--relationships=SAME_AS=edges_same_as.csv" in neo4j
    assert "EDGE SAME_AS (FROM Record, TO Record, score DOUBLE, identical BOOL)" in tigergraph
    assert "TO EDGE SAME_AS VALUES ($0, $1, $2, $3)" in tigergraph
    with (tmp_path / "edges_same_as.csv").open() as file:
        assert next(csv.reader(file)) == [":START_ID", ":END_ID", "score:double", "identical:boolean"]


def test_no_records_make_an_empty_graph(tmp_path: Path) -> None:
    result = onefold.resolve(PEOPLE.clear(), out=tmp_path, graph="graphml")
    assert len(nx.read_graphml(tmp_path / "graph.graphml")) == 0
    result.write(tmp_path, graph="csv")
    assert into_ladybug(tmp_path)("MATCH (n) RETURN count(n)") == [[0]]


def test_mistakes_are_refused_before_anything_is_written(tmp_path: Path) -> None:
    with pytest.raises(OnefoldError, match=r"--graph: 'gml' .* graphml, csv"):
        onefold.resolve(PEOPLE, out=tmp_path / "out", graph="gml")
    with pytest.raises(OnefoldError, match="needs a folder"):
        onefold.resolve(PEOPLE, out=f"sqlite:///{tmp_path}/out.db", graph="csv")
    with pytest.raises(OnefoldError, match="needs out"):
        onefold.resolve(PEOPLE, graph="csv")
    assert not list(tmp_path.iterdir())
    PEOPLE.write_csv(tmp_path / "nodes_record.csv")
    with pytest.raises(OnefoldError, match="would replace the input"):
        onefold.resolve(tmp_path / "nodes_record.csv", out=tmp_path, graph="csv")
