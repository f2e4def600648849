"""Which of the user's rules governs each column, and whether the rules can be carried out."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from onefold import plugins
from onefold.config import check_choice
from onefold.errors import OnefoldError
from onefold.golden.columns import MasterColumn, master_columns, units
from onefold.golden.dates import moments
from onefold.match.preparation import without_blanks
from onefold.match.records import Records
from onefold.model import Model
from onefold.model.golden import Golden, Survival

DEFAULT_KEY = "golden.default"


@dataclass(eq=False)
class Contest:
    """Columns that survive together, and their rule."""

    columns: list[MasterColumn]  # the main one first
    survival: Survival
    key: str  # where the config states the rule
    leader: "Contest | None" = None


def _called(name: str, contests: Sequence[Contest]) -> list[Contest]:
    """A header means its own column, even if a field has the same name."""
    by_header = [c for c in contests if any(name in column.originals for column in c.columns)]
    return by_header or [c for c in contests if any(name in column.answers_to() for column in c.columns)]


def _completed(survival: Survival, golden: Golden) -> Survival:
    return survival.but(date=survival.date or golden.date, sources=survival.sources or golden.sources)


def contests(columns: Sequence[MasterColumn], golden: Golden) -> list[Contest]:
    """Leaders come before their followers. A rule for a column that is not here is passed over."""
    default = _completed(golden.default, golden)
    found = [Contest(unit, default, DEFAULT_KEY) for unit in units(columns)]
    for name, stated in golden.columns.items():
        key, survival = f"golden.columns.{name}", _completed(stated, golden)
        for contest in _called(name, found):
            if contest.key != DEFAULT_KEY and contest.survival != survival:
                names = ", ".join(column.name for column in contest.columns)
                raise OnefoldError(f"{contest.key} and {key} differ, but one rule chooses {names}. Keep one of them.")
            contest.survival, contest.key = survival, key

    leaders = {name: _called(name, found) for name in {contest.survival.follow for contest in found} if name}
    for contest in (contest for contest in found if contest.survival.follow):
        leader = next(iter(leaders[str(contest.survival.follow)]), None)
        if leader is None or (leader is contest and contest.key == DEFAULT_KEY):
            contest.survival = Survival()
        elif leader.survival.rule == "all":
            raise OnefoldError(f"{contest.key}.follow: {leader.key} keeps all values, so it has no winner to follow.")
        else:
            contest.leader = leader
    try:
        return list(TopologicalSorter({c: [c.leader] if c.leader else [] for c in found}).static_order())
    except CycleError as error:
        circle = ", ".join(dict.fromkeys(contest.key for contest in error.args[1]))
        raise OnefoldError(f"{circle}: follow goes in a circle. Give one of them another rule.") from None


def check(model: Model, records: Records, functions: plugins.Functions) -> None:
    """Refuse rules that name anything unknown. Sources that the model remembers count as known."""
    golden = model.golden
    if golden == Golden():
        return
    layouts = (*records.layouts, *model.layouts)
    names = sorted({name for column in master_columns(layouts) for name in column.answers_to()})
    for name in golden.columns:
        check_choice("golden.columns", name, names)

    stated = {DEFAULT_KEY: golden.default} | {f"golden.columns.{name}": rule for name, rule in golden.columns.items()}
    settings: dict[str, Golden | Survival] = {"golden": golden, **stated}
    for key, own in settings.items():
        for source in own.sources:
            check_choice(f"{key}.sources", source, sorted({layout.source for layout in layouts}))
        for name in own.date:
            check_choice(f"{key}.date", name, sorted({header for layout in layouts for header in layout.columns}))
            _check_dates(f"{key}.date", name, records)
    for key, survival in stated.items():
        if survival.follow:
            check_choice(f"{key}.follow", survival.follow, names)
        if survival.function:
            plugins.find(survival.function, functions, key)
        if survival.rule == "source-priority" and not (survival.sources or golden.sources):
            raise OnefoldError(f"{key}: list the sources, most trusted first, as in sources = [{layouts[0].source!r}].")
    contests(master_columns(records.layouts), golden)


def _check_dates(key: str, name: str, records: Records) -> None:
    for table in records.tables:
        values = without_blanks(table.columns[name]).values if name in table.columns else None
        if (
            values is not None
            and len(values)
            and not moments(values.sort().gather_every(len(values) // 1000 + 1)).count()
        ):
            raise OnefoldError(f"{key}: {name!r} in {table.name} holds no dates, but values such as {values[0]!r}.")
