"""How far to trust a result, judged without truth: the doubtful pairs, and estimates of precision and recall."""

from typing import NamedTuple

import numpy as np
import polars as pl

from onefold.kernels.jit import Array
from onefold.kernels.linking import RULED
from onefold.match.derive import pack, unpack
from onefold.match.entities import Entities, as_probability, best_links, inside
from onefold.match.link import Answers, Linked, as_odds
from onefold.match.nodes import Nodes

DOUBT = 9  # odds within this factor of the threshold's are doubtful
MOST_DOUBTS = 10_000


class Estimate(NamedTuple):
    """Over pairs of records. Each is None when no pair bears on it."""

    precision: float | None
    recall: float | None


def _near_misses(linked: Linked) -> Array:
    """The best link between each two entities that stayed apart."""
    links = linked.links[~inside(linked)]
    a, b = linked.entities[links["left"]], linked.entities[links["right"]]
    return links[np.unique(pack(np.minimum(a, b), np.maximum(a, b)), return_index=True)[1]]


def estimate(nodes: Nodes, linked: Linked, found: Entities) -> Estimate:
    """Each merge and each near miss is right with the probability that the model gave it."""
    merges, misses = linked.links[linked.links["turn"] > 0], _near_misses(linked)
    repeated = np.setdiff1d(np.flatnonzero(nodes.copies > 1), found.loose, assume_unique=True)
    identical = as_probability(found.best_odds[nodes.firsts[repeated]])
    right = float((as_probability(merges["whole"]) * merges["reach"]).sum() + identical.sum())
    made = float(merges["reach"].sum(dtype=float)) + len(repeated)
    missed = float((as_probability(misses["whole"]) * misses["reach"]).sum() + as_probability(found.loose_odds).sum())
    return Estimate(right / made if made else None, right / (right + missed) if right + missed else None)


def open_questions(nodes: Nodes, linked: Linked, answers: Answers) -> Array:
    """The near misses that no answer and no duplicate-free source has settled."""
    links = _near_misses(linked)
    answered = np.sort(linked.entities[np.array(unpack(answers.pairs))], axis=0)
    ends = np.sort([linked.entities[links["left"]], linked.entities[links["right"]]], axis=0)
    sides = nodes.sides[links["left"]]
    return links[~np.isin(pack(*ends), pack(*answered)) & ((sides < 0) | (sides != nodes.sides[links["right"]]))]


def for_review(nodes: Nodes, links: Array, odds: Array, linked: bool, reason: str) -> pl.DataFrame:
    ends = {end: nodes.firsts[links[end]] for end in ("left", "right")}
    return pl.DataFrame({**ends, "score": as_probability(odds)}).with_columns(linked=linked, reason=pl.lit(reason))


def kept_apart(nodes: Nodes, linked: Linked, answers: Answers) -> list[pl.DataFrame]:
    """For methods whose every link is a match: those that did not end in one entity."""
    misses = open_questions(nodes, linked, answers)
    barred, cut = misses[misses["whole"] == 0], misses[misses["whole"] > 0]
    return [
        for_review(nodes, barred, barred["odds"], False, "they match, but their entities may not merge"),
        for_review(nodes, cut, cut["odds"], False, "they match, but the grouping parted them"),
    ]


def doubts(nodes: Nodes, linked: Linked, found: Entities, threshold: float, answers: Answers) -> pl.DataFrame:
    """Pairs of records (`left`, `right`, `score`, `linked`, `reason`), those whose answer would teach most first."""
    bar, links = as_odds(threshold), linked.links
    weak = links[(links["turn"] > 0) & (links["whole"] < bar * DOUBT)]
    misses = open_questions(nodes, linked, answers)
    close = misses["whole"] > bar / DOUBT
    own = best_links(links, links["odds"] * inside(linked), len(nodes))
    weaker_hold = np.minimum(own[misses["left"]], own[misses["right"]])
    torn = ~close & (misses["odds"] > np.maximum(bar, weaker_hold / DOUBT)) & (misses["odds"] < RULED)
    torn &= weaker_hold > 0  # a record that is alone has been weighed against the whole entity

    def pairs(some: Array, odds: Array, together: bool, reason: str) -> pl.DataFrame:
        return for_review(nodes, some, odds, together, reason).with_columns(reach=pl.Series(some["reach"]))

    copies = np.cumsum(nodes.copies, dtype=np.int64)[found.loose]
    twins = {"left": nodes.records[copies - 2], "right": nodes.records[copies - 1]}
    identical = pl.DataFrame({**twins, "score": as_probability(found.loose_odds)}).filter(
        found.loose_odds > bar / DOUBT
    )
    table = pl.concat(
        [
            pairs(weak, weak["whole"], True, "linked on weak evidence"),
            pairs(misses[close], misses["whole"][close], False, "almost linked"),
            pairs(misses[torn], misses["odds"][torn] / (1 + weaker_hold[torn]), False, "one of them fits two entities"),
            identical.with_columns(
                linked=False, reason=pl.lit("identical, but too little to go on"), reach=pl.lit(1, pl.Float32)
            ),
        ]
    )
    worth = pl.col("score") * (1 - pl.col("score")) * pl.col("reach").sqrt()
    return table.sort(worth, descending=True, maintain_order=True).head(MOST_DOUBTS).drop("reach")
