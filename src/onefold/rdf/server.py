"""A server that speaks the SPARQL 1.1 Protocol.

Only the endpoints that the user names are contacted: no redirect is followed, and no proxy is used.
"""

import base64
import re
import ssl
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx
import polars as pl

from onefold.errors import OnefoldError
from onefold.notices import log
from onefold.outputs.words import short
from onefold.rdf import results, terms
from onefold.rdf.query import Query
from onefold.rdf.settings import Settings

_REMEDIES = {
    401: "Check --username with its password, or --token.",
    403: "Check the login, and that it may read the database and write to the target and staging graphs.",
    404: "Check the database's name. If the server has no /query and /update, name --query-endpoint and "
    "--update-endpoint.",
}


class RefusedError(OnefoldError):
    """The server understood who is asking and where, but would not do it."""


class Server:
    def __init__(self, settings: Settings) -> None:
        self._query_url, self._update_url = _endpoints(settings)
        self._timeout, self._reasoning = settings.timeout, settings.reasoning
        self._token = (settings.token or "").strip()
        if not re.fullmatch("[!-~]*", self._token):
            raise OnefoldError("--token holds a space or a character that no token has. Copy it again.")
        # A login that is part of a URL goes to that URL alone.
        self._accounts = {
            url: (settings.username or url.username, settings.password or url.password)
            for url in (self._query_url, self._update_url)
            if not self._token
        }
        if any(password and not user for user, password in self._accounts.values()):
            raise OnefoldError("There is a password but no user. Give --username.")
        self.user = None if self._token else self._accounts[self._update_url][0]
        self._logins: dict[httpx.URL, httpx.Auth] = {}
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {self._token}"} if self._token else {},
            timeout=httpx.Timeout(settings.timeout, connect=min(settings.timeout, 15)),
            trust_env=False,
            verify=ssl.create_default_context(),  # The system's certificates, where a company keeps its own.
        )

    def __str__(self) -> str:
        return _shown(self._update_url)

    def close(self) -> None:
        self._client.close()

    def rows(self, query: Query) -> pl.DataFrame:
        """Every row of the user's query. They are counted first, because a server may cap them and not say so."""
        try:
            expected = self.count(query.counting, self._reasoning)
        except RefusedError:
            expected = None
        rows, headers = self._select(query.text, self._reasoning)
        if "x-sparql-maxrows" in headers if expected is None else len(rows) < expected:
            raise OnefoldError(
                f"{_shown(self._query_url)} sent only {len(rows):,} of {f'{expected:,}' if expected else 'its'} rows, "
                "so it caps its results, or the data changed meanwhile. Nothing was written. "
                "Raise the server's limit (in Virtuoso, ResultSetMaxRows), or narrow the query."
            )
        if expected is None:
            log.warning("The server would not count the query's rows, so a cap on them could go unnoticed.")
        return rows

    def count(self, text: str, reasoning: bool = False) -> int:
        """The one number that a query gives."""
        rows = self._select(text, reasoning)[0]
        if rows.shape != (1, 1) or not (number := terms.texts(rows.to_series())[0] or "").isdecimal():
            raise RefusedError(f"{_shown(self._query_url)} did not answer a COUNT with a number. Check the URL.")
        return int(number)

    def stored(self, name: str) -> str | None:
        """The IRI of a prefixed name, if the server keeps its prefix."""
        with suppress(RefusedError):
            return self._select(f"SELECT ?iri {{ BIND({name} AS ?iri) }}")[0].to_series()[0]
        return None

    def update(self, text: str) -> None:
        self._post(
            self._update_url, "update", content=text.encode(), headers={"Content-Type": "application/sparql-update"}
        )

    @cached_property
    def _format(self) -> str:
        """TSV is the quickest to read, but Virtuoso's is not the standard's and cannot tell an IRI from text."""
        with suppress(RefusedError):
            answer = self._ask("SELECT ?iri { BIND(<urn:onefold:> AS ?iri) }", f"{results.TSV}, {results.JSON};q=0.9")
            if answer.text.split() == ["?iri", "<urn:onefold:>"]:
                return results.TSV
        return results.JSON

    def _ask(self, text: str, accept: str, reasoning: bool = False) -> httpx.Response:
        params = self._query_url.params.set("reasoning", "true") if reasoning else None
        return self._post(self._query_url, "query", params=params, data={"query": text}, headers={"Accept": accept})

    def _select(self, text: str, reasoning: bool = False) -> tuple[pl.DataFrame, httpx.Headers]:
        answer = self._ask(text, self._format, reasoning)
        if answer.headers.get("x-sql-state") == "S1TAT":
            raise OnefoldError(
                f"{_shown(self._query_url)} timed out and sent only part of its answer. "
                "Raise its time limit (in Virtuoso, MaxQueryExecutionTime), or narrow the query."
            )
        read = results.from_tsv if self._format == results.TSV else results.from_json
        try:
            return read(answer.content), answer.headers
        except (ValueError, pl.exceptions.PolarsError):
            raise OnefoldError(
                f"{_shown(self._query_url)} did not answer with whole SPARQL results. "
                "Check that it is a query endpoint, and see the server's log."
            ) from None

    def _post(self, url: httpx.URL, what: str, **request: Any) -> httpx.Response:
        try:
            # Without its login, since httpx logs URLs.
            answer = self._client.post(url.copy_with(userinfo=b""), auth=self._login(url), **request)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            fault = f"Cannot connect to {_shown(url)}: {error}. Check the URL, and that the server is running."
        except httpx.TimeoutException:
            fault = f"The {what} timed out: {_shown(url)} was silent for {self._timeout:g} s. Raise --timeout."
        except httpx.HTTPError as error:
            fault = f"{_shown(url)} broke off the {what}: {self._quoted(str(error))}. See the server's log and limits."
        else:
            return self._checked(answer, what)
        # Raised out here so that httpx's error, which holds the login, is not even its context.
        raise OnefoldError(fault)

    def _login(self, url: httpx.URL) -> httpx.Auth:
        """Basic, unless the endpoint asks for Digest. It is asked first, since Basic gives the password away."""
        user, password = self._accounts.get(url, ("", ""))
        if user and url not in self._logins:
            challenge = self._client.get(url.copy_with(userinfo=b"")).headers.get("www-authenticate", "")
            scheme = httpx.DigestAuth if challenge.lower().startswith("digest") else httpx.BasicAuth
            self._logins[url] = scheme(user, password)
        return self._logins.get(url, httpx.Auth())

    def _checked(self, answer: httpx.Response, what: str) -> httpx.Response:
        status, url = answer.status_code, _shown(answer.url)
        if answer.is_success:
            return answer
        if answer.has_redirect_location:
            elsewhere = self._quoted(re.sub(r"(?<=//).*@|\?.*", "", answer.headers["location"]))
            raise OnefoldError(
                f"{url} redirects to {elsewhere}. No redirect is followed: name that URL, if it is right."
            )
        refusal = f"{url} refused the {'login' if status == 401 else what} (HTTP {status}): {self._reason(answer)}."
        if status in _REMEDIES:
            raise OnefoldError(f"{refusal} {_REMEDIES[status]}")
        mistyped = status == 400 and what == "query"
        raise RefusedError(f"{refusal} Correct the query, or declare a prefix with --prefix." if mistyped else refusal)

    def _reason(self, answer: httpx.Response) -> str:
        """Stardog gives it as JSON. Virtuoso follows it with the whole request."""
        with suppress(ValueError, KeyError, TypeError):
            return self._quoted(str(answer.json()["message"]))
        said = "" if "html" in answer.headers.get("content-type", "") else answer.text.strip().partition("\n\n")[0]
        return self._quoted(said or answer.reason_phrase)

    def _quoted(self, said: str) -> str:
        """A server's words, without any secret that it has echoed."""
        secrets = [self._token]
        for user, password in self._accounts.values():
            secrets += [base64.b64encode(f"{user}:{password}".encode()).decode(), password]
        for secret in filter(None, secrets):
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", said)
        return short(" ".join(without_logins(said).split()), 300).rstrip(".")


def without_logins(text: str) -> str:
    """Without the user and password of any URL, such as that of a SERVICE."""
    return re.sub(r"(?<=://)[^\s/<>]*@", "", text)


def _shown(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"", query=None))


def _url(text: str, role: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(text)
        # An @ after the host is the end of a password that was cut short.
        if url.scheme in ("http", "https") and url.host and "@" not in f"{url.path}{url.query!r}{url.fragment}":
            return url
    raise OnefoldError(
        f"{role} is not a URL like https://HOST:PORT/PATH. Give a password with --ask-password rather than in the URL."
    )


def _endpoints(settings: Settings) -> tuple[httpx.URL, httpx.URL]:
    def endpoint(stated: str | None, name: str) -> httpx.URL:
        if stated:
            return _url(stated, f"--{name}-endpoint")
        database = str(settings.database)
        if settings.server and "://" not in database:
            url, steps = _url(settings.server, "--server"), f"/{quote(database, safe='')}/{name}"
        else:
            url, steps = _url(database, "DATABASE"), f"/{name}"
        return url.copy_with(path=url.path.rstrip("/") + steps)

    query = endpoint(settings.query_endpoint, "query")
    return query, query if settings.out else endpoint(settings.update_endpoint, "update")
