"""`onefold rdf resolve`, run as a user runs it, and its manual."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from graphs import EX, SAME_AS, TRIO, as_file, select
from typer.main import get_command

from onefold import cli, rdf
from onefold.options import Matching
from onefold.rdf.settings import PROPERTIES

DOCS = Path(__file__).parent.parent / "docs" / "rdf.md"
JOB = "people.ttl people.rq person urn:example:links"


@pytest.fixture(autouse=True)
def files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    as_file(TRIO, tmp_path)
    Path("people.rq").write_text(select())
    Path("er.properties").write_text("stardog.er.include.score=true\n")


def run(line: str) -> str:
    """The links that a command writes."""
    cli.app(shlex.split(f"rdf resolve --out links.nq {line}"), standalone_mode=False)
    return Path("links.nq").read_text()


def python(code: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-c", code], text=True, capture_output=True, check=False)


def test_it_says_what_it_wrote(capsys: pytest.CaptureFixture[str], caplog: pytest.LogCaptureFixture) -> None:
    links = run(f"{JOB} -e owl:sameAs -c local --partitions 8 --threshold 0.7 --match-on last_name,dob,email")
    assert f"<{EX}b> <{SAME_AS}> <{EX}a> <urn:example:links> .\n" in links
    assert r"\"match_on\": [\"last_name\", \"dob\", \"email\"]" in links
    assert capsys.readouterr().out == f"3 IRIs -> 2 entities\nWrote 1 link of type <{SAME_AS}> to links.nq\n"
    assert "--partitions has no effect on a local run." in caplog.messages


@pytest.mark.parametrize(
    ("line", "scored"),
    [
        (JOB, False),
        (f"-i {JOB}", True),
        (f"-i true {JOB}", True),
        (f"{JOB} --include-score FALSE", False),
        (f"{JOB} --include-score=true", True),
        (f"{JOB} -f er.properties", True),
        (f"{JOB} -f er.properties -i false", False),
    ],
)
def test_include_score_is_bare_or_takes_a_value(line: str, scored: bool) -> None:
    assert ("<urn:onefold:score>" in run(line)) == scored


def test_the_password_can_be_asked_for(monkeypatch: pytest.MonkeyPatch) -> None:
    given = {}
    monkeypatch.setattr(typer, "prompt", lambda text, hide_input, err: hide_input and "open-sesame")
    monkeypatch.setitem(vars(rdf), "resolve", given.update)
    cli.app(shlex.split(f"rdf resolve {JOB} -u ann -P"), standalone_mode=False)
    assert (given["username"], given["password"]) == ("ann", "open-sesame")


def test_help_and_tables_need_none_of_the_extra_and_rdf_says_how_to_get_it() -> None:
    done = python(f"""
import sys
sys.modules.update(dict.fromkeys(["httpx", "javaproperties", "pyoxigraph"]))
import onefold.cli
onefold.cli.app(["rdf", "resolve", "--help"], standalone_mode=False)
assert "polars" not in sys.modules
onefold.resolve
sys.argv[1:] = "rdf resolve {JOB}".split()
onefold.cli.main()
""")
    assert "--edge-type" in done.stdout
    assert done.stderr == 'onefold: RDF needs more packages. Install them with: pip install ".[rdf]"\n'


def test_the_manual_has_every_option_and_property() -> None:
    parameters = get_command(cli.app).commands["rdf"].commands["resolve"].params
    flags = {flag for one in parameters if one.name not in Matching.__annotations__ for flag in one.opts}
    words = set(re.findall(r"[\w.-]+", DOCS.read_text()))
    assert {flag for flag in flags if flag.startswith("-")} | set(PROPERTIES.values()) <= words
