"""The ways in which different people resemble each other, and how common each is in the data."""

from collections.abc import Mapping, Sequence

from onefold.fields import KINDS
from onefold.fit.counts import rounded
from onefold.fit.priors import PRIOR_PAIRS
from onefold.kernels.jit import Array
from onefold.match.compare import Slot
from onefold.model import Field, LookAlike

PERSONAL = 0.03  # a field that relatives share at most this often is what tells them apart
TWIN_BITS = -4.3  # one pair of relatives in twenty: more than in life, since merging twins does much harm
NAMESAKE_BITS = -3.0
SMALL_FILE_PAIRS = 60


def _shared(field: Field) -> Mapping[str, float]:
    kind = KINDS[field.kind]
    if field.group == "work":
        return {"colleague": 1.0, "relative": 0.1}
    # A group of its own marks such things as a mother's name or a second address.
    return kind.shared if field.group in (field.name, kind.group) else {"relative": 0.5}


def starting(fields: Sequence[Field], prior: float) -> tuple[LookAlike, ...]:
    """Those that the fields can show: each needs something that it shares, and something that tells it apart."""
    sharing: dict[str, dict[str, float]] = {"colleague": {}, "namesake": {}, "relative": {}, "twin": {}}
    for field in fields:
        for name, chance in _shared(field).items():
            sharing[name][field.group] = max(chance, sharing[name].get(field.group, 0))
    sharing["twin"] = sharing["relative"] | sharing["twin"]

    groups, kinds = {field.group for field in fields}, {field.kind for field in fields}
    homely = {group for group, chance in sharing["relative"].items() if chance > PERSONAL}
    households = homely - {"surname", "other", "work"} and groups & {"given_name", "surname"}
    possible = {
        "colleague": "work" in groups,
        "namesake": {"given_name", "surname"} <= groups and kinds & {"birth_date", "identifier"},
        "relative": households,
        "twin": households and {"birth", "given_name"} <= groups,
    }
    bits = {"namesake": NAMESAKE_BITS, "twin": TWIN_BITS}
    return tuple(
        LookAlike(name=name, prior=prior + bits.get(name, 0), sharing=sharing[name])
        for name in sharing
        if possible[name]
    )


def bounded(sizes: Array, look_alikes: Sequence[LookAlike]) -> Array:
    """The pairs in each class, matches first, with what the data cannot be trusted to say filled in."""
    sizes, ranks = sizes.copy(), {other.name: rank for rank, other in enumerate(look_alikes, 1)}
    # A small file cannot show that it has no relatives, so it is taken to have as many as matches.
    for name in ranks.keys() & {"relative", "colleague"}:
        sizes[ranks[name]] = max(sizes[ranks[name]], min(sizes[0], SMALL_FILE_PAIRS))
    if "twin" in ranks:
        sizes[ranks["twin"]] = sizes[ranks["relative"]] * 2**TWIN_BITS
    return sizes


def refit(start: LookAlike, now: LookAlike, slots: Sequence[Slot], ratios: Array, members: Array) -> dict[str, float]:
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
