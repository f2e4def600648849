"""From a query's rows to each thing's values, without the variables that say nothing about it."""

from dataclasses import dataclass
from urllib.parse import unquote

import polars as pl

from onefold.config import check_choice
from onefold.errors import OnefoldError
from onefold.fields.spelling import in_python, where
from onefold.notices import log
from onefold.outputs.words import count, short
from onefold.rdf import terms

# With a pattern that is not joined, every thing has every value. A LIMIT or FILTER may take some away.
CROSSED = 0.75


@dataclass(frozen=True)
class Values:
    field: str  # the variable that names the things
    iris: pl.Series  # of the things, each once and without brackets
    of: dict[str, pl.DataFrame]  # by variable: `thing`, a place in `iris`, with a `term` of its own and its `text`
    left_out: list[str]


def gather(rows: pl.DataFrame, field: str) -> Values:
    check_choice("IRI_FIELD", field, rows.columns)
    rows = _bound(rows, field)
    named = rows[field].unique(maintain_order=True)
    if len(named) == len(rows):
        things = pl.int_range(len(rows), dtype=pl.UInt32, eager=True)
        pairs = {name: pl.DataFrame({"thing": things, "term": rows[name]}) for name in rows.columns if name != field}
    else:
        things = rows[field].cast(pl.Enum(named)).to_physical().cast(pl.UInt32)
        pairs = {
            name: pl.DataFrame({"thing": things, "term": rows[name]}).unique() for name in rows.columns if name != field
        }
    iris, pairs = _iris(named, field), {name: own.drop_nulls() for name, own in pairs.items()}

    crossed = _crossed(pairs, len(iris)) if len(rows) > len(iris) else []
    if crossed:
        log.warning(
            f"Left out {_listed(crossed)}: every ?{field} has the same values there, so they say nothing about it. "
            f"The query is probably a cross product. To use them, join their pattern to ?{field}."
        )
    nodes = [name for name, own in pairs.items() if name not in crossed and _are_own_nodes(own["term"])]
    if nodes:
        log.info(f"Left out {_listed(nodes)}: blank nodes, or IRIs that no two things share. Select their properties.")
    of = {name: _with_texts(own) for name, own in pairs.items() if name not in crossed + nodes}
    if not of:
        raise OnefoldError(f"The query has no variable that describes ?{field}. Select some, such as a name or a date.")
    return Values(field, iris, of, crossed + nodes)


def _listed(variables: list[str]) -> str:
    return ", ".join(f"?{name}" for name in variables)


def _bound(rows: pl.DataFrame, field: str) -> pl.DataFrame:
    unbound = rows[field].null_count()
    if unbound == len(rows):
        raise OnefoldError(
            f"The query found no ?{field}, so nothing was written. Check its prefixes, and name the data's graph "
            "with FROM if it is not the default one."
        )
    if unbound:
        log.warning(f"Skipped {count(unbound, 'row')} in which ?{field} is unbound.")
    return rows.drop_nulls(field)


def _iris(named: pl.Series, field: str) -> pl.Series:
    if named.str.starts_with("_:").any():
        raise OnefoldError(
            f"?{field} holds blank nodes. They have no name outside one query's answer, so no link can point to them. "
            f"Give them IRIs, or leave them out with FILTER(isIRI(?{field}))."
        )
    iris = terms.texts(named)
    valid = named.str.starts_with("<") & ("<" + iris + ">").str.contains(f"^{terms.IRI}$")
    if not valid.all():
        raise OnefoldError(
            f"?{field} holds {short(named.filter(~valid)[0], 100)}, which is not a valid IRI, so it cannot be linked. "
            "Name the variable that holds the things' IRIs, or leave this one out with a FILTER."
        )
    return iris


def _crossed(pairs: dict[str, pl.DataFrame], things: int) -> list[str]:
    distinct = {name: own["term"].n_unique() for name, own in pairs.items()}
    everywhere = [name for name, own in pairs.items() if len(own) >= CROSSED * things * distinct[name] > 0]
    # One value for all is no sign of a cross product, but beside one it is likely part of it.
    return everywhere if things > 1 and any(distinct[name] > 1 for name in everywhere) else []


def _are_own_nodes(held: pl.Series) -> bool:
    """Whether these only name a node of each thing's own, as its address, so that no two things can agree."""
    if held.is_empty() or held[0][0] not in "<_":
        return False
    iris = held.filter(~held.str.starts_with("_:"))
    return iris.str.contains("^<(https?|urn|tag|file):").all() and iris.n_unique() == len(iris)


def _with_texts(pairs: pl.DataFrame) -> pl.DataFrame:
    """IRIs of one namespace count by their local names: schema:Female as Female, and tel:555 as 555."""
    texts = terms.texts(pairs["term"])
    if len(texts) and pairs["term"].str.starts_with("<").all():
        namespace = texts.head(1).str.extract("^(.*[/#:])")[0] or ""
        if (texts.str.starts_with(namespace) & (texts != namespace)).all():
            texts = where(texts.str.strip_prefix(namespace), "%", in_python(unquote))
    return pairs.with_columns(text=texts).filter(pl.col("text") != "")
