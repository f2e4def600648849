"""Weights for people, by expectation-maximisation over a mixture: matches, look-alikes and strangers."""

import math
from dataclasses import dataclass

import numpy as np

from onefold.columns import look_up
from onefold.fields import KINDS
from onefold.fit import priors
from onefold.fit.counts import rounded
from onefold.fit.sample import one_to_one_boost, possible_pairs, random_pairs, some_of
from onefold.kernels import levels as lv
from onefold.kernels.jit import Array
from onefold.match.compare import Comparer, Slot, Weighed, is_circumstance
from onefold.match.derive import pack
from onefold.match.link import Answers
from onefold.match.nodes import Nodes
from onefold.model import Field, LookAlike, Model

PERSONAL = 0.03  # a field that relatives share at most this often is what tells them apart
ROUNDS = 10
SAMPLE, RANDOM_SAMPLE = 40_000, 25_000
PRIOR_PAIRS = 30  # how many observed pairs the starting weights are worth
# If two identical, typical records do not reach these odds, the columns cannot tell entities apart.
ENOUGH_ODDS, CAUTIOUS_THRESHOLD = 9, 0.9
LEAST_CIRCUMSTANCE_BITS = -1.0
SCARCE = 50  # rows
TWIN_BITS = -4.3  # one pair of relatives in twenty: more than in life, since merging twins does much harm
SMALL_FILE_PAIRS = 60
ANSWER_PAIRS = 5  # and how many a person's answer is worth
# However few strangers seem to share a value, this share of all who do are taken to be strangers.
LEAST_COINCIDENCE = 0.01


@dataclass(frozen=True)
class _Totals:
    """What counting says of one slot, over all nodes."""

    pairs: float  # that have the field on both sides
    common_chance: float  # that two agree on a listed value
    rare_rows: float  # the share of rows whose value is not listed
    rare_pairs: float  # that agree on such a value
    holds_rare: Array  # of each node


def _totals(nodes: Nodes, field: Field) -> _Totals:
    column = nodes.columns[field.name]
    listed = column.values.is_in(list(field.frequencies)).to_numpy()
    counts, filled = column.counts.astype(np.int64), max(column.filled, 1)
    # A value that is not listed for all its rows belongs to a few huge entities, which say nothing of chance.
    scarce = ~listed & (counts <= SCARCE)
    rare = counts[scarce]
    agreeing = int((rare * (rare - 1) // 2).sum())
    for side in np.unique(nodes.sides[nodes.sides >= 0]):
        own = np.bincount(column.codes[nodes.sides == side] + 1, minlength=len(counts) + 1)[1:][scarce]
        agreeing -= int((own * (own - 1) // 2).sum())
    return _Totals(
        max(possible_pairs(nodes, column.codes >= 0), 1),
        int((counts[listed] * (counts[listed] - 1)).sum()) / filled**2,
        max(int(rare.sum()), 1) / filled,
        agreeing,
        look_up(scarce, column.codes, False),
    )


def _tally(levels: Array, weights: Array) -> Array:
    counts = np.bincount(levels, weights, lv.LEVELS)
    counts[lv.MISSING] = 0
    return counts


def _smooth(counts: Array) -> Array:
    """Neighbouring grades lend each other their counts. Complete agreement stands apart."""
    grades = np.pad(counts[lv.FIRST_GRADE : -1], 1, "edge")
    return np.concatenate([counts[: lv.FIRST_GRADE], np.convolve(grades, [0.25, 0.5, 0.25], "valid"), counts[-1:]])


def _estimate(
    slot: Slot,
    totals: _Totals,
    matched: Array,
    strangers: Array,
    near_strangers: Array,
    rare_matched: float,
    among_relatives: bool,
) -> Field:
    """One slot's weights, from the tallies of its levels among matches and among strangers."""
    field, kind, graded = slot.field, KINDS[slot.field.kind], slot.comparison.graded
    start = priors.among_matches(slot)
    m = (_smooth(matched) + PRIOR_PAIRS * start) / (matched.sum() + PRIOR_PAIRS)
    if among_relatives and kind.shared.get("relative", 0) <= PERSONAL and not graded:
        # Relatives differ in just these fields. Left free, the estimate would learn to take them for matches.
        # An identifier may really differ, as when a person is registered twice, so enough matches free it.
        allowed = 1 + matched.sum() / 500 if kind.own else min(3, 1 + matched.sum() / 500)
        m[lv.DIFFERS] = min(m[lv.DIFFERS], kind.differs * allowed)
    m[lv.DIFFERS] = max(m[lv.DIFFERS], kind.differs / 10)

    coincidences = max(totals.rare_pairs - rare_matched, LEAST_COINCIDENCE * totals.rare_pairs)
    rare = (coincidences + 1) / (totals.pairs * totals.rare_rows + 1 / kind.chance)
    rare = min(rare, min(field.frequencies.values(), default=1))
    typical = min(totals.common_chance + rare * totals.rare_rows, 0.999)
    expected = priors.among_strangers(slot, kind.chance if graded else typical) + 1e-300
    # Close agreement is too rare for a random sample to show, but the buckets hold nearly all of it.
    u = np.maximum((_smooth(strangers) + 1) / (strangers.sum() + 1 / expected), _smooth(near_strangers) / totals.pairs)
    with np.errstate(divide="ignore"):
        bits = np.log2(m / u)

    if graded:
        bits[lv.FIRST_GRADE :] = np.minimum.accumulate(bits[: lv.FIRST_GRADE - 1 : -1])[::-1]
        bits[lv.FIRST_GRADE :] = bits[lv.FIRST_GRADE :].clip(min(bits[-1], 0) - 8)
    else:
        bits[lv.EXACT] = max(math.log2(m[lv.EXACT] / typical), 0)
        bits[lv.DIFFERS] = min(bits[lv.DIFFERS], 0)
        middle = [code for code in slot.comparison.levels if code not in (lv.EXACT, lv.DIFFERS, lv.VAGUE)]
        bits[middle] = bits[middle].clip(bits[lv.DIFFERS], max(bits[lv.EXACT] - 1, bits[lv.DIFFERS]))
        if kind.name == "identifier":
            bits[lv.RIVAL] = bits[lv.DIFFERS] / 2  # rare among strangers, but just what look-alikes have
        if kind.partner and kind.partner > kind.name:
            bits[lv.SWAPPED] = bits[lv.EXACT]  # a swap is one slip, and the partner pays for it
        field = field.but(typical=rounded(typical), rare=rounded(rare))
    if is_circumstance(field):
        # Circumstances change. Learned freely, they would shrink "the same person" to "the same occasion".
        bits = bits.clip(LEAST_CIRCUMSTANCE_BITS)
    return field.but(weights=field.weights | {slot.comparison.name: priors.as_weights(slot, bits)})


def _starting_look_alikes(model: Model, prior: float) -> tuple[LookAlike, ...]:
    sharing: dict[str, dict[str, float]] = {}
    for field in model.fields:
        kind = KINDS[field.kind]
        theirs = field.group not in (field.name, kind.group)  # such as a mother's name or an employer's address
        shared = (
            {"colleague": 1.0, "relative": 0.1}
            if field.group == "work"
            else {"relative": 0.5}
            if theirs
            else kind.shared
        )
        for name, chance in shared.items():
            groups = sharing.setdefault(name, {})
            groups[field.group] = max(chance, groups.get(field.group, 0))
    sharing["twin"] = sharing.get("relative", {}) | sharing.get("twin", {})
    # Each needs something that its members surely share, and something else that tells them apart.
    groups_in_all = {field.group for field in model.fields}
    homely = {group for group, chance in sharing.get("relative", {}).items() if chance > PERSONAL} - {
        "surname",
        "other",
        "work",
    }
    households = bool(homely) and bool({"given_name", "surname"} & groups_in_all)
    possible = {
        "relative": households,
        "twin": households and {"birth", "given_name"} <= groups_in_all,
        "colleague": "work" in groups_in_all,
        "namesake": {"given_name", "surname"} <= groups_in_all
        and any(f.kind in ("birth_date", "identifier") for f in model.fields),
    }
    return tuple(
        LookAlike(name=name, prior=prior + {"namesake": -3, "twin": TWIN_BITS}.get(name, 0), sharing=sharing[name])
        for name in sorted(sharing)
        if possible[name]
    )


def _refit_look_alike(
    start: LookAlike, now: LookAlike, slots: list[Slot], ratios: Array, members: Array
) -> dict[str, float]:
    """How often its members share each group. What is surely shared stays so, and what is personal stays rare."""
    sharing = dict(now.sharing)
    for group, at in {slot.field.group: at for at, slot in enumerate(slots)}.items():
        first = start.sharing.get(group, 0.0)
        if PERSONAL < first < 1 and start.name != "twin":
            chance, ratio = sharing[group], ratios[:, at]
            weights = members * (ratio != 1)
            shared = (weights * chance * ratio / (chance * ratio + 1 - chance)).sum()
            sharing[group] = rounded(min((shared + PRIOR_PAIRS * first) / (weights.sum() + PRIOR_PAIRS), 0.99))
    return sharing


def _posteriors(weighed: Weighed) -> Array:
    posteriors: Array = weighed.terms / (1 + weighed.terms.sum(axis=1, keepdims=True))
    return posteriors


def fit_weights(model: Model, nodes: Nodes, comparer: Comparer, candidates: Array, answers: Answers) -> Model:
    """Every pair outside the buckets counts as a pair of strangers."""
    sampled = some_of(candidates, SAMPLE)
    repeated = np.flatnonzero(nodes.copies > 1).astype(np.int32)
    identical = some_of(pack(repeated, repeated), SAMPLE // 10)
    scale = len(candidates) / max(len(sampled), 1)
    stands_for = np.repeat(
        [scale, len(repeated) / max(len(identical), 1), ANSWER_PAIRS],
        [len(sampled), len(identical), len(answers.pairs)],
    )
    levels, shares = comparer.levels(np.concatenate([sampled, identical, answers.pairs]))
    random_levels, random_shares = comparer.levels(random_pairs(nodes, RANDOM_SAMPLE))
    by_slot, random_by_slot = levels.T.astype(np.intp, order="C"), random_levels.T.astype(np.intp, order="C")
    totals = {field.name: _totals(nodes, field) for field in model.fields}
    rare_agreement = [
        (own[: len(sampled)] == lv.EXACT) & totals[slot.field.name].holds_rare[sampled >> 32]
        for slot, own in zip(comparer.slots, by_slot, strict=True)
    ]
    all_pairs = possible_pairs(nodes) + len(repeated) + 1

    def maximise(model: Model, matched: Array, unrelated: Array, strangers: Array, first: bool) -> Model:
        fields = {field.name: field for field in model.fields}
        for at, slot in enumerate(comparer.slots):
            own = totals[slot.field.name]
            fields[slot.field.name] = _estimate(
                slot._replace(field=fields[slot.field.name]),
                own,
                _tally(by_slot[at], matched),
                _tally(random_by_slot[at], strangers),
                _tally(by_slot[at], unrelated),
                own.rare_pairs * (0.95 if KINDS[slot.field.kind].own else 0.5)
                if first
                else float(matched[: len(sampled)][rare_agreement[at]].sum()),
                any(other.name == "relative" and other.prior > model.prior - 3 for other in model.look_alikes),
            )
        return model.but(fields=tuple(fields.values()))

    prior = math.log2(len(nodes) / 2 / all_pairs + 1e-12)
    start = _starting_look_alikes(model, prior)
    nothing = np.zeros(len(levels))
    model = maximise(model.but(prior=prior, look_alikes=start), nothing, nothing, np.ones(len(random_levels)), True)
    some = np.arange(min(len(nodes), 1000), dtype=np.int32)
    if len(some) > 1 and np.median(comparer.reweighed(model.but(look_alikes=())).odds(pack(some, some))) < ENOUGH_ODDS:
        # Learning would only drift towards calling every coincidence a match.
        return model.but(weak=True, threshold=CAUTIOUS_THRESHOLD)
    for _ in range(ROUNDS):
        comparer = comparer.reweighed(model)
        weighed = comparer.weigh(levels, shares)
        posteriors = _posteriors(weighed)
        if len(answers.pairs):
            judged = posteriors[-len(answers.pairs) :]
            judged[:, 1:] *= ~answers.same[:, None] / (1 - judged[:, :1] + 1e-9)
            judged[:, 0] = answers.same
        sizes = (posteriors * stands_for[:, None]).sum(axis=0) + 1
        # A small file cannot show that it has no relatives, so it is taken to have as many as matches.
        ranks = {other.name: rank for rank, other in enumerate(start, 1)}
        for name in ranks.keys() & {"relative", "colleague"}:
            sizes[ranks[name]] = max(sizes[ranks[name]], min(sizes[0], SMALL_FILE_PAIRS))
        if "twin" in ranks:
            sizes[ranks["twin"]] = sizes[ranks["relative"]] * 2**TWIN_BITS
        class_priors = np.log2(sizes / max(all_pairs - sizes.sum(), all_pairs / 2)).round(2).tolist()
        look_alikes = tuple(
            now.but(
                prior=class_priors[rank],
                sharing=_refit_look_alike(first, now, comparer.slots, weighed.ratios, posteriors[:, rank] * stands_for),
            )
            for rank, (first, now) in enumerate(zip(start, model.look_alikes, strict=True), 1)
        )
        model = maximise(
            model.but(prior=class_priors[0], look_alikes=look_alikes),
            posteriors[:, 0] * stands_for,
            (1 - posteriors.sum(axis=1)).clip(0) * stands_for,
            1 - _posteriors(comparer.weigh(random_levels, random_shares)).sum(axis=1),
            False,
        )
    boost = one_to_one_boost(nodes, sampled, posteriors[: len(sampled), 0], scale)
    return model.but(prior=round(model.prior + boost, 2))
