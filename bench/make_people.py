"""Write a synthetic customer file with known duplicates, as a labelled set: people.csv, truth.csv and about.json.

People live in households (one address, often one surname and landline), and some are twins or
named after a parent. Their records carry typos, nicknames, moves, new surnames, swapped fields,
gaps and placeholder values. Every value is invented.
"""

import argparse
import csv
import itertools
import json
import random
import string
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from faker.providers.address.en_US import Provider as Places
from faker.providers.person.en_US import Provider as Names
from nicknames import NickNamer

Value = TypeVar("Value")
Record = dict[str, str]
COLUMNS = ["first_name", "last_name", "gender", "dob", "street", "city", "postcode", "phone", "email"]
MISSING = {"gender": 0.1, "dob": 0.1, "street": 0.08, "city": 0.05, "postcode": 0.1, "phone": 0.35, "email": 0.4}
TYPO = {"first_name": 0.1, "last_name": 0.1, "street": 0.12, "city": 0.05, "email": 0.04}
PLACEHOLDER = {"dob": "1900-01-01", "phone": "0000000000", "email": "none@example.com"}
LONG_FORM = {"St": "Street", "Ave": "Avenue", "Rd": "Road", "Dr": "Drive", "Ln": "Lane", "Ct": "Court"}
DOMAINS = ["example.com", "example.org", "example.net", "mail.example", "post.example"]


class Population:
    def __init__(self, records: int, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.nicknames = NickNamer()
        self.first = {
            "F": self.long_tailed(dict(Names.first_names_female), 8_000, 0.25),
            "M": self.long_tailed(dict(Names.first_names_male), 6_000, 0.15),
        }
        self.last = self.long_tailed(dict(Names.last_names), 120_000, 0.55)
        cities = [self.last() + rng.choice(Places.city_suffixes) for _ in range(max(30, records // 400))]
        zips = rng.sample(range(1_000, 99_999), min(len(cities) * 3, 40_000))
        self.area = self.zipf([(cities[int(len(cities) * rng.random() ** 2)], f"{z:05}") for z in zips])
        self.road = self.zipf([f"{self.last()} {rng.choice(list(LONG_FORM))}" for _ in range(20_000)])

    def zipf(self, values: list[Value]) -> Callable[[], Value]:
        weights = list(itertools.accumulate(1 / (rank + 50) for rank in range(len(values))))
        return lambda: self.rng.choices(values, cum_weights=weights)[0]

    def long_tailed(self, common: dict[str, float], size: int, share: float) -> Callable[[], str]:
        names, weights = list(common), list(itertools.accumulate(common.values()))
        halves = ((self.rng.choice(names), self.rng.choice(names)) for _ in range(size))
        rare = self.zipf([a[: len(a) // 2 + 1] + b[len(b) // 2 :].lower() for a, b in halves])
        return lambda: rare() if self.rng.random() < share else self.rng.choices(names, cum_weights=weights)[0]

    def home(self) -> Record:
        city, postcode = self.area()
        return {"street": f"{int(self.rng.random() ** 2 * 4000) + 1} {self.road()}", "city": city, "postcode": postcode}

    def phone(self) -> str:
        return f"{self.rng.randint(201, 989)}{self.rng.randint(2_000_000, 9_999_999)}"

    def email(self, first: str, last: str) -> str:
        local = self.rng.choice([f"{first}.{last}", f"{first[0]}{last}", f"{first}{last[0]}"]).lower()
        return f"{local}{self.rng.randint(1, 999)}@{self.rng.choice(DOMAINS)}"

    def household(self) -> list[Record]:
        rng, members = self.rng, list[Record]()
        home, surname, landline, born = self.home(), self.last(), self.phone(), rng.randint(1935, 1985)
        for place in range(rng.choices([1, 2, 3, 4, 5], [40, 32, 13, 10, 5])[0]):
            gender = rng.choice("FM")
            year = born + (rng.randint(-4, 4) if place < 2 else rng.randint(20, 35))
            first, dob = self.first[gender](), f"{year}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            if place > 2 and rng.random() < 0.06:  # a twin
                dob = members[-1]["dob"]
            elif place == 2 and rng.random() < 0.05:  # named after a parent
                first, gender = members[0]["first_name"], members[0]["gender"]
            last = surname if rng.random() < 0.85 else self.last()
            phone = landline if rng.random() < 0.3 else self.phone()
            contact = {"phone": phone, "email": self.email(first, last)}
            members.append({"first_name": first, "last_name": last, "gender": gender, "dob": dob, **home, **contact})
        return members

    def typo(self, text: str, alphabet: str = string.ascii_lowercase) -> str:
        if len(text) < 3:
            return text
        at, letter = self.rng.randrange(len(text) - 1), self.rng.choice(alphabet)
        head, a, b, tail = text[:at], text[at], text[at + 1], text[at + 2 :]
        edits = [letter + b, b + a] + ([b, a + letter + b] if alphabet is not string.digits else [])
        return head + self.rng.choice(edits) + tail

    def age(self, person: Record) -> None:
        """Apply what changes in a life between two records."""
        if self.rng.random() < 0.15:
            person.update(self.home())
        if self.rng.random() < 0.12:
            person["phone"] = self.phone()
        if person["gender"] == "F" and self.rng.random() < 0.05:
            person["last_name"] = self.last()
        if self.rng.random() < 0.15:
            person["email"] = self.email(person["first_name"], person["last_name"])

    def as_typed(self, person: Record) -> Record:
        row, chance = dict(person), self.rng.random
        if chance() < 0.15 and (short := sorted(self.nicknames.nicknames_of(row["first_name"]))):
            row["first_name"] = self.rng.choice(short).title()
        elif chance() < 0.03:
            row["first_name"] = row["first_name"][0]
        if chance() < 0.3:
            road, kind = row["street"].rsplit(" ", 1)
            row["street"] = f"{road} {LONG_FORM[kind]}"
        year, month, day = row["dob"].split("-")
        if chance() < 0.03 and int(day) <= 12:
            row["dob"] = f"{year}-{day}-{month}"
        elif chance() < 0.05:
            row["dob"] = f"{int(year) + self.rng.choice([-10, -1, 1])}-{month}-{day}"
        for column in ("postcode", "phone"):
            if chance() < 0.04:
                row[column] = self.typo(row[column], string.digits)
        if chance() < 0.4:
            row["phone"] = "({}{}{}) {}{}{}-{}{}{}{}".format(*row["phone"])
        row.update({column: self.typo(row[column]) for column, rate in TYPO.items() if chance() < rate})
        if chance() < 0.015:
            row["first_name"], row["last_name"] = row["last_name"], row["first_name"]
        row.update({column: "" for column, rate in MISSING.items() if chance() < rate})
        row.update({column: value for column, value in PLACEHOLDER.items() if chance() < 0.015})
        return {column: value.upper() for column, value in row.items()} if chance() < 0.1 else row

    def rows(self, columns: Sequence[str] = COLUMNS) -> Iterator[tuple[int, list[str]]]:
        people = itertools.chain.from_iterable(iter(self.household, None))
        for entity, person in enumerate(people):
            for _ in range(self.rng.choices([1, 2, 3, 4, 6, 10], [50, 24, 13, 7, 4, 2])[0]):
                row = self.as_typed(person)
                yield entity, [row[column] for column in columns]
                self.age(person)


def write(records: int, out: Path, seed: int) -> None:
    population = Population(records, seed)
    rows = list(itertools.islice(population.rows(), records))
    population.rng.shuffle(rows)
    out.mkdir(parents=True, exist_ok=True)
    with (out / "people.csv").open("w", newline="") as people, (out / "truth.csv").open("w", newline="") as truth:
        csv.writer(people).writerows([["id", *COLUMNS], *([f"r{n}", *row] for n, (_, row) in enumerate(rows))])
        csv.writer(truth).writerows([["id", "entity"], *([f"r{n}", entity] for n, (entity, _) in enumerate(rows))])
    about = {"domain": "people", "sources": ["people.csv"], "records": records, "real": False}
    (out / "about.json").write_text(json.dumps({**about, "duplicate_free_sources": False}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=int)
    parser.add_argument("out", type=Path)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    args = parser.parse_args()
    write(args.records, args.out, args.seed)


if __name__ == "__main__":
    main()
