"""Turn one source's recognised columns into readings: which columns belong together, and whose they are."""

import re
from collections.abc import Sequence

import polars as pl

from onefold.fields import KINDS, address, date, number
from onefold.fields.kind import BY_HEADER, share_of
from onefold.fields.person import OTHER_PEOPLE
from onefold.fields.spelling import words
from onefold.fit.recognise import Guess
from onefold.model import Reading

PERSON_NAMES = ("given_name", "middle_name", "surname", "full_name")
ADDRESS = ("street", "unit", "postcode", "city", "region")
# A source has one of each of these, so they line up between sources whatever their headers.
STANDARD = (
    *PERSON_NAMES,
    *ADDRESS[:-1],
    "suffix",
    "gender",
    "birth_date",
    "age",
    "phone",
    "email",
    "url",
    "coordinates",
)
WORDY = ("title", "organisation", "list", "text")
WORK = "employer|company|work|business|office"
ADDRESS_USES = ("home", "residential", "current", "mailing", "billing", "shipping", "delivery", "previous", "old")
DATE_PARTS = {"year": "year|yr|yyyy|yy|y", "month": "month|mon|mm|mo|m", "day": "day|dd|d"}


def _slug(header: str) -> str:
    return header.replace(" ", "_") or "column"


def _is_own_name(guess: Guess) -> bool:
    return guess.kind in PERSON_NAMES and not guess.clues.says(OTHER_PEOPLE)


def are_people(sources: Sequence[Sequence[Guess]]) -> bool:
    """Whether the records are people, rather than things that mention people, as a book does its author."""
    guesses = [guess for own in sources for guess in own if not guess.left_out]
    things = [g for g in guesses if g.kind in ("title", "organisation") and g.filled > 0.5 and g.clues.distinct > 0.3]
    names = [
        g for g in guesses if g.kind in PERSON_NAMES and (not things or (_is_own_name(g) and g.sureness >= BY_HEADER))
    ]
    naming = WORDY[:2] if any(guess.clues.personal for guess in guesses) else WORDY
    if (
        not names
        and {guess.kind for guess in guesses} & {"street"}
        and all(g.kind in (*ADDRESS, "coordinates") for g in guesses)
    ):
        return False
    if not any(guess.kind in naming and guess.filled > 0.3 for guess in guesses):
        return True  # nothing names a thing, and codes and contact details are weighed as they are for people
    return any(guess.filled >= (0.4 if things else 0.1) for guess in names)


def _date_in_parts(guesses: list[Guess]) -> list[Guess]:
    """Year, month and day columns: whole numbers in range, under headers that differ only in saying which."""
    found: dict[str, dict[str, Guess]] = {}
    for guess in guesses:
        numbers = guess.clues.sample.cast(pl.Float64, strict=False)
        ranges = {"year": (1500, 2100), "month": (1, 12), "day": (1, 31)}
        for part, pattern in DATE_PARTS.items():
            stem = re.sub(rf"\b({pattern})\b|({pattern})$|^({pattern})(?=ob$)", "", guess.header)
            named_month = part == "month" and guess.clues.share("^[a-z]{3,9}$") > 0.8
            if stem != guess.header and (named_month or share_of(numbers.is_between(*ranges[part])) >= 0.8):
                found.setdefault(stem.strip(), {})[part] = guess
    whole = [[parts[part] for part in DATE_PARTS] for _, parts in sorted(found.items()) if len(parts) == 3]
    return whole[0] if whole else []


def _spans_lifetimes(years: pl.Series) -> bool:
    years = years.cast(pl.Float64, strict=False).drop_nulls().sort()
    return len(years) > 0 and years[len(years) * 9 // 10] - years[len(years) // 10] >= 20 and years[0] < 1995


def _settle_people(guesses: list[Guess]) -> None:
    """Use the other columns to place those whose own header and values leave it open."""
    kinds = {guess.kind for guess in guesses}
    unplaced = [guess for guess in guesses if guess.sureness < BY_HEADER]
    if "birth_date" not in kinds:
        dates = [
            g for g in unplaced if g.kind == "date" and _spans_lifetimes(date.parse(g.clues.sample, None).str.head(4))
        ]
        if len(dates) == 1:
            dates[0].kind = "birth_date"
    if "surname" not in kinds and "given_name" in kinds:
        named = [
            g
            for g in unplaced
            if g.kind in ("text", "title", "category")
            and g.clues.share(r"^[a-z' -]+$") > 0.9
            and g.clues.words < 1.5
            and g.clues.distinct > 0.15
        ]
        if named:
            max(named, key=lambda guess: guess.clues.distinct).kind = "surname"
    for guess in guesses:
        if guess.kind == "age" and "birth_date" in kinds:
            guess.left_out = "repeats the birth date"
        elif guess.kind == "title" and guess.clues.says("^name$|full name") and not kinds & set(PERSON_NAMES):
            guess.kind = "full_name"


def _settle_things(guesses: list[Guess]) -> None:
    numbered = any(guess.kind == "street" and guess.clues.share(r"\d") > 0.3 for guess in guesses)
    for guess in guesses:
        # An address with no house numbers only says roughly where.
        if guess.kind in PERSON_NAMES or (guess.kind == "street" and not numbered):
            guess.kind = "text"
    wordy = [guess for guess in guesses if guess.kind in WORDY]
    if not wordy:
        return

    # One column names the thing. Other text only describes it.
    def naming(guess: Guess) -> float:
        kind = {"title": 3, "organisation": 2}.get(guess.kind, 1)
        return kind * guess.filled * min(guess.clues.distinct + 0.2, 0.6) / max(1, guess.clues.words / 15)

    main = max(wordy, key=naming)
    for guess in wordy:
        if guess is main:
            guess.kind = "organisation" if guess.kind == "organisation" else "title"
        elif guess.kind != "list":
            guess.kind = "text"


def _is_someone_else(guess: Guess, guesses: list[Guess]) -> bool:
    """Whether a name stands beside a fuller column of its kind that says other things, as a lawyer's does."""

    def stem(other: Guess) -> list[str]:
        return [word for word in other.header.split() if len(word) > 1 and not word.isdigit()]

    kinds = ("surname", "full_name") if guess.kind == "full_name" else (guess.kind,)
    alike = [other for other in guesses if other.kind in kinds and not other.clues.says(OTHER_PEOPLE)] or [guess]
    own = min(
        alike, key=lambda other: (kinds.index(other.kind), -round(other.filled, 1), len(other.header), other.header)
    )
    shared = words(own.sample).str.split(" ").list.set_intersection(words(guess.sample).str.split(" ")).drop_nulls()
    return stem(own) != stem(guess) and len(shared) > guess.sample.count() / 2 and share_of(shared.list.len() > 0) < 0.3


def _owner(guess: Guess, guesses: list[Guess], people: bool) -> str:
    """A prefix for the field, when the value is not simply the record's own."""
    other = re.search(rf"\b({OTHER_PEOPLE})s?\b", guess.header)
    # In a list of owners or doctors, their columns are the record's own.
    names = [name for name in guesses if name.kind in PERSON_NAMES]
    if other and not (people and names and all(name.clues.says(other[0]) for name in names)):
        return other[1].replace("nok", "kin") + "_"
    if guess.kind in PERSON_NAMES and _is_someone_else(guess, guesses):
        own_words = {
            word
            for other in guesses
            if other.kind == guess.kind and other is not guess
            for word in other.header.split()
        }
        return next((word for word in guess.header.split() if word not in own_words), "other") + "_"
    if guess.kind == "phone" and guess.clues.says("fax"):
        return "fax_"
    if guess.kind not in ADDRESS:
        return ""
    if guess.clues.says("birth|birthplace"):
        return "birth_"
    uses = {use for other in guesses if other.kind == "street" for use in [_address_use(other)]}
    first = min(uses or {""}, key=["", *ADDRESS_USES, "work"].index)
    use = _address_use(guess)
    return "" if use in (first, "") and not (people and guess.clues.says("employer")) else f"{use}_"


def _address_use(guess: Guess) -> str:
    return "work" if guess.clues.says(WORK) else next((use for use in ADDRESS_USES if guess.clues.says(use)), "")


def _in_joining_order(guess: Guess) -> tuple[bool, float, str]:
    leads = guess.clues.says(f"{address.HOUSE_NUMBER}|{number.LATITUDE}")
    fullest = -guess.clues.words if KINDS[guess.kind].joiner is None else 0
    return not leads, fullest, guess.header


def arrange(guesses: list[Guess], people: bool) -> list[Reading]:
    """Readings for the columns in use. Fields that are not standard are named after their header."""
    guesses = [guess for guess in guesses if not guess.left_out]
    readings = []
    if parts := _date_in_parts(guesses):
        born = people and (parts[0].clues.says(date.BIRTH) or _spans_lifetimes(parts[0].clues.sample))
        kind = "birth_date" if born else "date"
        readings.append(Reading(field=kind, kind=kind, columns=tuple(part.column for part in parts)))
        guesses = [guess for guess in guesses if all(guess is not part for part in parts)]
    (_settle_people if people else _settle_things)(guesses)

    together: dict[tuple[str, str], list[Guess]] = {}
    for guess in guesses:
        if guess.left_out:
            continue
        if (guess.kind == "region" and not any(other.kind in ADDRESS[:-1] for other in guesses)) or (
            guess.kind == "region" and guess.clues.says("passport|licen[cs]e|id|origin")
        ):
            guess.kind = "category"
        owner = _owner(guess, guesses, people)
        if guess.kind == "region":
            name = owner + (
                "country" if guess.clues.says("country") else "county" if guess.clues.says("county") else "region"
            )
        elif guess.kind in STANDARD or (not people and guess.kind in WORDY[:2]):
            name = owner + guess.kind
        else:
            name = _slug(guess.header)
            name += "_" + guess.kind if name in KINDS and name != guess.kind else ""
        together.setdefault((name, guess.kind), []).append(guess)

    for (name, kind), alike in sorted(together.items()):
        alike.sort(key=_in_joining_order)
        if kind in ("birth_date", "city", "postcode", "region", "gender", "age", "date", "number"):
            # Each is a whole value already, so the fullest is tried first.
            batches = [[guess] for guess in sorted(alike, key=lambda guess: guess.clues.says("year|yob"))]
        else:
            batches = [alike]
        for batch in batches:
            style = KINDS[kind].style(batch[0].sample.drop_nulls())
            readings.append(Reading(field=name, kind=kind, columns=tuple(g.column for g in batch), style=style))
    return readings
