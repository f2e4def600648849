"""Score a bridge against known truth, and find its worst errors."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from onefold import sources
from onefold.errors import OnefoldError
from onefold.outputs.tables import FORMATS, unguard
from onefold.outputs.words import aligned, count, short
from onefold.sources import Input

MOST_ERRORS, ERRORS_PRINTED, MOST_EXAMPLES = 100, 5, 3

_BRIDGE = {"entity": "entity_id", "source": "source", "id": "record_id"}
# The headers that people give each column of a truth, the surest first, without case, spaces or punctuation.
_HEADERS = {
    "entity": (
        "(true|truth|groundtruth|gold)(entity|cluster|label|group)?(id)?",
        "entity(id|label|key|no|number)?",
        "cluster(id|label|key|no|number)?",
        "label|(group|master|golden|canonical)(id|key)?",
    ),
    "source": ("(data)?source(name|dataset|file|system)?", "dataset|file(name)?|table"),
    "id": ("rec(ord)?(id|key|no|number)?", "id", "(unique|row|u)id|key"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The scores are over the records that are in both the bridge and the truth.

    `merged` holds the found entities with most wrong pairs, and `split` the true entities with most missed pairs.
    Each has `entity`, `records`, `parts`, `pairs` and `examples`: a record from each of its largest parts.
    """

    precision: float
    recall: float
    f1: float
    b3_precision: float
    b3_recall: float
    b3_f1: float
    records: int
    wrong_pairs: int
    missed_pairs: int
    merged: pl.DataFrame
    split: pl.DataFrame
    notes: list[str]

    def __repr__(self) -> str:
        scores = [
            ["", "precision", "recall", "F1"],
            ["pairwise", *(f"{score:.4f}" for score in (self.precision, self.recall, self.f1))],
            ["B-cubed", *(f"{score:.4f}" for score in (self.b3_precision, self.b3_recall, self.b3_f1))],
        ]
        errors = f"{count(self.wrong_pairs, 'wrong pair')}, {count(self.missed_pairs, 'missed pair')}"
        blocks = [
            [f"{count(self.records, 'record')} scored: {errors}", *aligned(scores, {1, 2, 3})],
            self.notes,
            _error_lines("Worst merges", self.merged, ("entity", "records", "true entities", "wrong pairs")),
            _error_lines("Worst splits", self.split, ("true entity", "records", "found as", "missed pairs")),
        ]
        if self.wrong_pairs or self.missed_pairs:
            blocks.append(["To see why, give two records of one line to `onefold explain`."])
        return "\n\n".join("\n".join(block) for block in blocks if block)


def _error_lines(title: str, errors: pl.DataFrame, header: tuple[str, ...]) -> list[str]:
    rows = [
        [short(entity, 30), *(f"{number:,}" for number in numbers), "  ".join(short(name, 100) for name in examples)]
        for entity, *numbers, examples in errors.head(ERRORS_PRINTED).iter_rows()
    ]
    return [title, *aligned([[*header, "for example"], *rows], {1, 2, 3})] if rows else []


def evaluate(bridge: Input, truth: Input) -> Evaluation:
    """Each is a path, a database URL or a table. `bridge` may also be the folder of a run.

    `truth` is another bridge, or has a record id, an entity label and, if ids repeat across sources, a source.
    """
    found, known = _read(bridge, "bridge"), _read(truth, "truth")
    if not found.is_bridge:
        raise OnefoldError(
            f"{found.name} is not a bridge: it needs the columns {', '.join(_BRIDGE.values())}. "
            "Give the bridge that `onefold resolve` wrote first, and the truth second."
        )
    both, notes = _paired(found, known)
    # Everything follows from how many records each found entity shares with each true one.
    parts = both.group_by("found", "true").agg(records=pl.len().cast(pl.Int64), example=pl.col("name").min())
    right = int(parts.select(_pairs(pl.col("records")).sum()).item())
    wrong, b3_precision, merged = _errors(parts, "found")
    missed, b3_recall, split = _errors(parts, "true")
    if not right + wrong:
        notes.append("The bridge links none of these records, so pairwise precision is given as 0.")
    if not right + missed:
        notes.append("The truth links none of these records, so pairwise recall is given as 0.")
    precision, recall = right / max(right + wrong, 1), right / max(right + missed, 1)
    return Evaluation(
        precision=precision,
        recall=recall,
        f1=_harmonic(precision, recall),
        b3_precision=b3_precision,
        b3_recall=b3_recall,
        b3_f1=_harmonic(b3_precision, b3_recall),
        records=len(both),
        wrong_pairs=wrong,
        missed_pairs=missed,
        merged=merged,
        split=split,
        notes=notes,
    )


def _pairs(records: pl.Expr) -> pl.Expr:
    return records * (records - 1) // 2


def _harmonic(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _errors(parts: pl.DataFrame, side: str) -> tuple[int, float, pl.DataFrame]:
    """For the entities of one side: the pairs that the other side lacks, their B-cubed score, and the worst."""
    size, parts = pl.col("records"), parts.rename({side: "entity"})
    entities = parts.group_by("entity").agg(size.sum(), parts=pl.len(), squares=(size * size).sum())
    entities = entities.with_columns(pairs=(size * size - pl.col("squares")) // 2)
    b_cubed = entities.select((pl.col("squares") / size).sum() / size.sum()).item()
    worst = entities.filter(pl.col("pairs") > 0).top_k(MOST_ERRORS, by=["pairs", "entity"], reverse=[False, True])
    largest_first = pl.col("example").sort_by("records", "example", descending=[True, False])
    examples = (
        parts.join(worst, "entity", how="semi").group_by("entity").agg(examples=largest_first.head(MOST_EXAMPLES))
    )
    worst = worst.drop("squares").join(examples, "entity").sort("pairs", "entity", descending=[True, False])
    return int(entities["pairs"].sum()), b_cubed, worst


@dataclass(frozen=True)
class _Labels:
    """A table that puts records in entities."""

    name: str
    frame: pl.DataFrame

    @property
    def is_bridge(self) -> bool:
        return set(_BRIDGE.values()) <= set(self.frame.columns)


def _read(given: Input, role: str) -> _Labels:
    if isinstance(given, str | Path):
        given = next((path for suffix in FORMATS if (path := Path(given, f"bridge.{suffix}")).is_file()), given)
    source, *others = sources.read({role: given})
    if others:
        raise OnefoldError(f"{given} stands for {len(others) + 1} files. Give the {role} as one file.")
    labels = _Labels(str(source.path or f"The {role}"), source.frame)
    if labels.is_bridge and source.path and ".csv" in source.path.suffixes:
        return _Labels(labels.name, source.frame.select(unguard(pl.col(name)).alias(name) for name in _BRIDGE.values()))
    return labels


def _header(truth: _Labels, role: str) -> str | None:
    for pattern in _HEADERS[role]:
        fitting = [name for name in truth.frame.columns if re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower()))]
        if len(fitting) > 1:
            raise OnefoldError(
                f"{truth.name} has both '{short(fitting[0])}' and '{short(fitting[1])}', and either could be the "
                f"{role}. Remove or rename one."
            )
        if fitting:
            return fitting[0]
    return None


def _truth_columns(truth: _Labels) -> dict[str, str]:
    """The header of the entity, of the id and, if there is one, of the source."""
    if truth.is_bridge:
        return _BRIDGE
    headers = {role: header for role in _HEADERS if (header := _header(truth, role))}
    rest = [name for name in truth.frame.columns if name not in headers.values()]
    if "id" not in headers and len(rest) == 1:  # Under the name it has in the data, such as `customer_no`.
        headers["id"] = rest[0]
    if not {"id", "entity"} <= headers.keys():
        raise OnefoldError(
            f"{truth.name} needs one row for each record, with the columns 'id' and 'entity', and 'source' if ids "
            f"repeat across sources. Rename its columns, which are: {short(', '.join(truth.frame.columns), 200)}."
        )
    return headers


def _plain(text: pl.Expr) -> pl.Expr:
    """Without the differences that nobody can see."""
    return text.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()


def _source_names(written: pl.Series, names: pl.Series) -> dict[str, str]:
    """The bridge's name for each source that the truth names, perhaps in capitals or by its file."""
    loose = _plain(pl.first()).str.to_lowercase().str.replace(r"\.\w*(\.gz)?$", "")
    ours, theirs = (each.unique().to_frame().select(name=pl.first(), loose=loose) for each in (names, written))
    alike = theirs.join(ours.unique("loose", keep="none"), "loose").select("name", "name_right")
    return dict(alike.iter_rows()) | {name: name for name in theirs.join(ours, "name")["name"]}


def _keyed(truth: pl.DataFrame, bridge: pl.DataFrame) -> pl.DataFrame:
    """The truth with only the columns that tell which record of the bridge is meant."""
    # Spaces around an id are a slip, unless the bridge has them too.
    spaced, id = bridge["id"].filter(bridge["id"] != bridge["id"].str.strip_chars()), pl.col("id")
    truth = truth.with_columns(id=pl.when(id.is_in(spaced.implode())).then(id).otherwise(id.str.strip_chars()))
    # A column `source` that names no source of the bridge is about something else.
    if "source" in truth.columns and (names := _source_names(truth["source"], bridge["source"])):
        return truth.select(pl.col("source").replace(names), "id", "true")
    if not truth["id"].is_in(bridge["id"].implode()).any():
        return truth.select(name="id", true="true")  # As `explain` takes them: SOURCE:ID.
    return truth.select("id", "true")


def _paired(bridge: _Labels, truth: _Labels) -> tuple[pl.DataFrame, list[str]]:
    """The `name`, `found` entity and `true` entity of each record that both have, and notes on the others."""
    found = bridge.frame.select(**_BRIDGE).rename({"entity": "found"})
    if incomplete := [header for header in _BRIDGE.values() if bridge.frame[header].has_nulls()]:
        raise OnefoldError(f"{bridge.name} has empty cells in '{incomplete[0]}'. Give the bridge as it was written.")
    found = found.with_columns(name=pl.col("source") + ":" + pl.col("id"))
    headers = _truth_columns(truth)
    labelled = truth.frame.select(**headers).with_columns(true=_plain(pl.col("entity")))
    labelled = labelled.filter(pl.col("true") != "", pl.col("id").is_not_null())
    if labelled.is_empty() or found.is_empty():
        raise OnefoldError(f"{(bridge if found.is_empty() else truth).name} puts no record in an entity. Check it.")

    known = _keyed(labelled, found).unique(maintain_order=True)
    key = known.drop("true").columns
    both = found.join(known, key)
    if both.is_empty():
        raise OnefoldError(
            f"No id in {truth.name} is in the bridge: '{headers['id']}' has ids such as '{short(labelled['id'][0])}', "
            f"and the bridge such as '{short(found['id'][0])}'. Resolve with --id COLUMN to use the same ids."
        )
    if both.select(key).n_unique() < len(both):
        raise _repeated(both.filter(both.select(key).is_duplicated()), key, bridge, truth)

    notes = []
    if len(truth.frame.columns) > len(headers) and not truth.is_bridge:
        notes.append(f"The true entities are those of the column '{short(headers['entity'])}'.")
    if len(both) < len(found):
        notes.append(f"The truth covers {len(both):,} of {len(found):,} records. Links to the others are not scored.")
    if len(both) < len(known):
        stray = known.join(found, key, how="anti", maintain_order="left").select(key).row(0)
        notes.append(
            f"The bridge lacks {count(len(known) - len(both), 'record')} of the truth, "
            f"such as {short(':'.join(filter(None, stray)))}. Check the ids: a spreadsheet may strip zeros."
        )
    return both, notes


def _repeated(repeats: pl.DataFrame, key: list[str], bridge: _Labels, truth: _Labels) -> OnefoldError:
    """Why one key stands for several rows."""
    rows = repeats.join(repeats.select(key).sort(key).head(1), key)
    names, labels = ([short(value) for value in rows[column].unique().sort().head(5)] for column in ("name", "true"))
    if len(names) > 1:
        return OnefoldError(
            f"The id '{short(rows['id'][0])}' in {truth.name} could be {' or '.join(names)}. "
            "Give it a column 'source' that names each record's source as the bridge does."
        )
    if len(labels) > 1:
        return OnefoldError(f"{truth.name} puts {names[0]} in both '{labels[0]}' and '{labels[1]}'. Keep one row.")
    return OnefoldError(f"{bridge.name} lists {names[0]} more than once. Give the bridge as it was written.")
