"""Real SPARQL servers on loopback, and a gateway in front of one that logs in, fails and caps as told."""

import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import httpx

VIRTUOSO_ROWS = 5000
Answer = tuple[int, dict[str, str], bytes]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Database:
    url: str
    query_url: str
    update_url: str
    options: dict[str, str] = field(default_factory=dict)  # what `rdf.resolve` needs besides the URL
    login: httpx.Auth | None = None
    client: httpx.Client = field(default_factory=lambda: httpx.Client(trust_env=False, timeout=60))

    def update(self, text: str) -> None:
        answer = self.client.post(self.update_url, data={"update": text}, auth=self.login)
        assert answer.is_success, answer.text[:500]

    def insert(self, graph: str, lines: list[str]) -> None:
        for start in range(0, len(lines), 2000):
            self.update(f"INSERT DATA {{ GRAPH <{graph}> {{ {' '.join(lines[start : start + 2000])} }} }}")

    def select(self, text: str) -> set[tuple[str | None, ...]]:
        """The plain values of each row."""
        answer = self.client.post(
            self.query_url, data={"query": text}, headers={"Accept": "application/sparql-results+json"}
        )
        assert answer.is_success, answer.text[:500]
        names, rows = answer.json()["head"]["vars"], answer.json()["results"]["bindings"]
        return {tuple(row.get(name, {}).get("value") for name in names) for row in rows}

    def triples(self, graph: str) -> set[tuple[str | None, ...]]:
        return self.select(f"SELECT ?s ?p ?o {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}")


@contextmanager
def _running(command: list[str | Path], folder: Path, database: Database) -> Iterator[Database]:
    log = folder / "server.log"
    with log.open("wb") as output, database.client:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        try:
            for _ in range(2400):
                assert process.poll() is None, log.read_text()
                with suppress(httpx.TransportError, AssertionError):
                    database.select("SELECT ?x { BIND(1 AS ?x) }")
                    break
                time.sleep(0.05)
            yield database
        finally:
            process.kill()
            process.wait()


def oxigraph(program: Path, folder: Path, *flags: str) -> AbstractContextManager[Database]:
    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}"
    return _running(
        [program, "serve", "--bind", address, *flags], folder, Database(url, f"{url}/query", f"{url}/update")
    )


def virtuoso(program: Path, folder: Path) -> AbstractContextManager[Database]:
    """A new database, whose one user is dba. Anyone may read, and writing takes a Digest login."""
    address = f"127.0.0.1:{free_port()}"
    (folder / "virtuoso.ini").write_text(
        "[Database]\nDatabaseFile = test.db\n"
        f"[Parameters]\nServerPort = 127.0.0.1:{free_port()}\nDisableUnixSocket = 1\n"
        f"[HTTPServer]\nServerPort = {address}\nServerThreads = 10\n"
        f"[SPARQL]\nResultSetMaxRows = {VIRTUOSO_ROWS}\n"
    )
    url = f"http://{address}"
    endpoints = {"query_endpoint": f"{url}/sparql", "update_endpoint": f"{url}/sparql-auth"}
    options = endpoints | {"username": "dba", "password": "dba"}
    database = Database(url, *endpoints.values(), options, httpx.DigestAuth("dba", "dba"))
    return _running([program, "+foreground", "+configfile", "virtuoso.ini"], folder, database)


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes

    @property
    def sparql(self) -> str:
        return parse_qs(self.body.decode()).get("query", [self.body.decode()])[0]


class Gateway(ThreadingHTTPServer):
    """Serves an Oxigraph under Stardog's paths, as the database `crm`. A test replaces `answer`."""

    def __init__(self, behind: Database) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behind, self.url = behind, f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.answer: Callable[[Request], Answer] = self.forward
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def forward(self, request: Request) -> Answer:
        path = request.path.partition("?")[0]
        if path not in ("/crm/query", "/crm/update"):
            return 404, {}, b'{"message": "Database does not exist", "code": "0D0DU2"}'
        headers = {name: request.headers.get(name, "") for name in ("Accept", "Content-Type")}
        answer = self.behind.client.post(
            self.behind.url + path.removeprefix("/crm"), content=request.body, headers=headers
        )
        return answer.status_code, {"Content-Type": answer.headers.get("Content-Type", "")}, answer.content

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Gateway

    def do_POST(self) -> None:
        request = Request(self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.server.requests.append(request)
        status, headers, body = self.server.answer(request)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": str(len(body))} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *arguments: object) -> None:
        pass
