"""The reasons of `tfidf`: each attribute's cosine, and which way found the pair."""

from typing import Any

import numpy as np
import polars as pl

from onefold.engines.local import Resolution
from onefold.explanation.display import Section, figure
from onefold.explanation.verdict import Judge, Verdict, Weighing
from onefold.kernels.jit import Array
from onefold.match.derive import pack, unpack
from onefold.match.entities import as_probability
from onefold.methods.tfidf import COSINE, NEAREST, WAYS, Tfidf

SCHEMA = pl.Schema(dict.fromkeys(("field", "left", "right", "level"), pl.String) | {"cosine": pl.Float64})
NEAREST_FOR = (None, "for one", "for both")


class TfidfJudge(Judge):
    def __init__(self, found: Resolution) -> None:
        super().__init__(found)
        assert isinstance(found.scorer, Tfidf)
        self._scorer = found.scorer

    @property
    def _goal(self) -> str:
        return f"the threshold of {self._found.model.threshold:g}"

    def weigh(self, a: int, b: int) -> Weighing:
        ends, scorer = self._nodes.of_record[[a, b]], self._scorer
        pair = _pair(*ends)
        cosines, nearest = scorer.compare(pair)[:, 0], scorer.nearest[:, scorer.pairs == pair].sum(axis=1)
        rows = []
        for (name, column), cosine in zip(scorer.columns.items(), cosines, strict=True):
            left, right = column.take(ends).rows()
            level = "missing" if not (left and right) else "agrees" if cosine >= scorer.threshold else "differs"
            rows.append((name, left, right, level, round(float(cosine), 4)))
        score = round(float(min(cosines, default=0)), 4)
        shown = [(*row[:-1], figure(row[-1]), NEAREST_FOR[ends]) for row, ends in zip(rows, nearest, strict=True)]
        shown.append(("lowest", None, None, "score", figure(score), None))
        names = ("field", self._found.records.name(a), self._found.records.name(b), "level", "cosine", "nearest")
        table = pl.DataFrame(shown, dict.fromkeys(names, pl.String), orient="row")
        evidence = pl.DataFrame(rows, SCHEMA, orient="row")
        return Weighing(Section("Values, once cleaned", table), evidence, score, figure(score))

    def grounds(self, merges: Array) -> dict[str, pl.Series]:
        forward = merges.copy()  # A chain points its links onward.
        forward["left"], forward["right"] = np.sort([merges["left"], merges["right"]], axis=0)
        return {
            "score": pl.Series(as_probability(merges["odds"])),
            "way": pl.Series(WAYS, dtype=pl.String).gather(self._scorer.ways_of(forward)),
        }

    def close_pairs(self, node: int) -> list[tuple[int, int]]:
        return self._outward(node, *unpack(self._scorer.pairs), self._scorer.cosines.sum(axis=0))

    def _direct(self, x: int, y: int, link: Any) -> Verdict | None:
        if link is None:
            return None
        why = {
            COSINE: f"Every field reaches {self._goal}, but another record is nearer in some.",
            NEAREST: "In every field each is the other's nearest.",
            COSINE | NEAREST: f"Every field reaches {self._goal}, and no other record is nearer.",
        }
        ways = int(self._scorer.ways_of(np.array([link]))[0])
        only_cosine = "nearest" not in self._found.model.tfidf.ways
        return Verdict("direct", f"Every field reaches {self._goal}." if only_cosine else why[ways])

    def _apart(self, x: int, y: int) -> Verdict:
        if (link := self._link(x, y)) is not None:
            return self._by_rival(x, y, link) or self._by_grouping(x, y)
        agrees = self._scorer.compare(_pair(x, y))[:, 0] >= self._scorer.threshold
        agreed = " and ".join(name for name, own in zip(self._scorer.columns, agrees, strict=True) if own)
        if not agreed:
            return Verdict("under threshold", f"No field reaches {self._goal}.")
        if not agrees.all():
            return Verdict("some fields", f"They agree only on {agreed}. A match needs every field.")
        if _pair(x, y)[0] in self._scorer.pairs:
            return Verdict("not nearest", "They are not each other's nearest in two lists.")
        return Verdict("not compared", "They were never compared, because no bucket holds both.")


def _pair(x: int, y: int) -> Array:
    return pack(np.array([min(x, y)]), np.array([max(x, y)]))
