"""Put the explanation of a pair or an entity together."""

import math
from itertools import islice

import numpy as np
import polars as pl

from onefold.engines.local import Resolution
from onefold.errors import OnefoldError
from onefold.explanation import evidence
from onefold.explanation.display import Explanation, Section, chance
from onefold.explanation.verdict import Judge
from onefold.golden.columns import master_columns
from onefold.kernels.jit import Array
from onefold.kernels.linking import DECIDED, RULED
from onefold.match.entities import as_probability
from onefold.outputs.frames import free_names
from onefold.outputs.words import count

NEAR_MISSES = 5
COLUMNS_SHOWN = 8


class Explainer:
    def __init__(self, found: Resolution, entity_ids: pl.Series) -> None:
        self._found, self._entity_ids, self._judge = found, entity_ids, Judge(found)

    def pair(self, a: int, b: int) -> Explanation:
        found = self._found
        left, right = found.records.name(a), found.records.name(b)
        if a == b:
            raise OnefoldError(f"{left} is named twice. Name it once to see how its entity formed.")
        ours, theirs = self._entity_id(a), self._entity_id(b)
        verdict, score = self._judge.verdict(a, b), evidence.score(found, a, b)
        sections = [Section("Evidence, in bits. Each bit doubles the odds.", self._sum(score, left, right))]
        if score.evidence["counted"].has_nulls():
            sections[0] = sections[0]._replace(note="Fields that tell much the same count about once, together.")
        if verdict.chain is not None:
            sections.append(Section("The chain", _shown(self._merges(verdict.chain))))
        outcome = f"are one entity, {ours}" if ours == theirs else f"are different entities, {ours} and {theirs}"
        return Explanation(
            summary=f"{left} and {right} {outcome}.\n{verdict.why}",
            sections=sections,
            evidence=score.evidence,
            linked=ours == theirs,
            reason=verdict.reason,
            probability=score.odds / (1 + score.odds),
        )

    def entity(self, record: int) -> Explanation:
        found = self._found
        members = np.flatnonzero(found.entities.of_record == found.entities.of_record[record])
        merges = self._merges(self._judge.merges(found.nodes.of_record[record]))
        misses = self._near_misses(record)
        name, entity_id = found.records.name(record), self._entity_id(record)
        summary = f"{name} is alone in {entity_id}."
        if len(members) > 1:
            summary = f"{name} is one of {count(len(members), 'record')} in {entity_id}."
        sections = [
            Section("Records", self._records(members)),
            Section("Identical once cleaned", self._identical(members)),
            Section("Merges, in order", _shown(merges)),
            Section("Near misses", misses),
        ]
        return Explanation(
            summary=summary if len(misses) else f"{summary} No other record came close.",
            sections=[section for section in sections if len(section.table)],
            evidence=merges,
            linked=len(members) > 1,
        )

    def _sum(self, score: evidence.Score, left: str, right: str) -> pl.DataFrame:
        """The evidence as a sum, from the prior to the probability."""
        rows: list[tuple[str | None, ...]] = [
            ("prior", None, None, "starting odds", None, f"{self._found.model.prior:+.1f}")
        ]
        in_group = False
        for field, ours, theirs, level, group, bits, counted in score.evidence.iter_rows():
            alone = counted is not None and not in_group
            in_group = counted is None
            own = None if level == "missing" else f"{bits:+.1f}"
            rows.append((field, ours, theirs, level, own, own if alone else None))
            if not (alone or in_group):
                rows.append((f"= {group}", None, None, "together", None, f"{counted:+.1f}"))
        if score.look_alike:
            rows.append(("look-alike", None, None, score.look_alike, None, f"{score.look_alike_bits:+z.1f}"))
        total = math.log2(score.odds) if score.odds else -math.inf
        rows.append(("total", None, None, f"probability {chance(score.odds)}", None, f"{total:+.1f}"))
        names = ("field", left, right, "level", "bits", "counted")
        return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")

    def _merges(self, links: Array) -> pl.DataFrame:
        firsts = self._found.nodes.firsts
        return pl.DataFrame(
            {
                "left": self._names(firsts[links["left"]]),
                "right": self._names(firsts[links["right"]]),
                "by": pl.Series(["score", "rule", "decision"]).gather(np.digitize(links["odds"], [RULED, DECIDED])),
                "as_pair": as_probability(links["odds"]),
                "as_entities": as_probability(links["whole"]),
            }
        )

    def _records(self, members: Array) -> pl.DataFrame:
        """The cells of some records, the columns that were matched on first."""
        records = self._found.records
        columns = sorted(master_columns(list(records.layouts)), key=lambda column: column.field is None)
        names = free_names((column.name for column in columns), ["record"])
        cells = (
            records.column(column.originals).take(members).rows().alias(name)
            for column, name in zip(columns, names, strict=True)
        )
        filled = (column for column in cells if column.count())
        return pl.DataFrame([self._names(members).alias("record"), *islice(filled, COLUMNS_SHOWN)])

    def _identical(self, members: Array) -> pl.DataFrame:
        firsts = self._found.nodes.firsts[self._found.nodes.of_record[members]]
        copies = (firsts != members) & np.isin(firsts, members)
        return pl.DataFrame({"record": self._names(members[copies]), "same as": self._names(firsts[copies])})

    def _near_misses(self, record: int) -> pl.DataFrame:
        """The best link to each of the closest other entities."""
        nodes, linked = self._found.nodes, self._found.linked
        node, links = nodes.of_record[record], linked.links
        ours = [linked.entities[links[end]] == linked.entities[node] for end in ("left", "right")]
        outward = links[ours[0] != ours[1]]
        closest: dict[int, tuple[int, int]] = {}
        if node in self._found.entities.loose:
            twins = np.flatnonzero(nodes.of_record == node)
            closest[node] = record, twins[twins != record][0]
        for x, y in outward[np.argsort(-outward["odds"], kind="stable")][["left", "right"]].tolist():
            own, other = (x, y) if linked.entities[x] == linked.entities[node] else (y, x)
            closest.setdefault(
                linked.entities[other], (record if own == node else nodes.firsts[own], nodes.firsts[other])
            )
        rows = [
            (
                *map(self._found.records.name, pair),
                chance(evidence.score(self._found, *pair).odds),
                self._judge.verdict(*pair).reason,
            )
            for pair in islice(closest.values(), NEAR_MISSES)
        ]
        return pl.DataFrame(rows, dict.fromkeys(("record", "other", "as pair", "why not"), pl.String), orient="row")

    def _names(self, some: Array) -> pl.Series:
        return self._found.records.source_names.gather(some) + ":" + self._found.records.ids.gather(some)

    def _entity_id(self, record: int) -> str:
        return self._entity_ids[int(self._found.entities.of_record[record])]


def _shown(merges: pl.DataFrame) -> pl.DataFrame:
    return merges.rename(lambda name: name.replace("_", " "))
