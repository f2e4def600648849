"""Fit the ready model, `--model people`, on generated people who have every standard field."""

import argparse
import itertools
import math
import tempfile
import zlib
from pathlib import Path

import polars as pl
import tomli_w
from faker.providers.address.en_US import Provider as Places
from make_people import COLUMNS, Population, Record

import onefold
from onefold.fields import KINDS
from onefold.model import Field, Model

TARGET = Path(onefold.__file__).parent / "data" / "people.json"
EXTRA = {"middle_name": 0.5, "suffix": 0.3, "unit": 0.2, "state": 0.05}  # how often each is left blank
FIELDS = {
    *("given_name", "middle_name", "surname", "suffix", "gender", "birth_date"),
    *("street", "unit", "city", "postcode", "region", "phone", "email"),
}
# Any two telling fields have a rule, so any subset of columns has some. The small caps keep a large file linear:
# a surname alone finds everything in a short list, and next to nothing among millions.
RULES = [
    *((part, 100) for part in ("email", "phone", "street")),
    *((part, 15) for part in ("surname", "birth_date", "postcode")),
    *(
        (parts, 100)
        for parts in (
            "given_name surname",
            "given_name birth_date",
            "surname birth_date",
            "given_name postcode",
            "surname postcode",
            "birth_date postcode",
            "birth_date city",
        )
    ),
    *(
        (parts, 30)
        for parts in ("given_name:initial surname:sound", "given_name city", "surname city", "given_name street:start")
    ),
]


class FullPopulation(Population):
    """People who also have middle names, suffixes, flats and states."""

    def home(self) -> Record:
        home = super().home()
        unit = f"Apt {self.rng.randint(1, 40)}" if self.rng.random() < 0.3 else ""
        # Most files cover a few states, so agreeing on one should count for little.
        return home | {"unit": unit, "state": Places.states_abbr[zlib.crc32(home["city"].encode()) % 5]}

    def household(self) -> list[Record]:
        members = super().household()
        for member in members:
            middle = self.first[member["gender"]]()
            suffix = self.rng.choice(["Jr", "Jr", "Sr", "III"]) * (member["gender"] == "M") * (self.rng.random() < 0.08)
            member.update(middle_name=middle, suffix=suffix)
        for child in members[2:]:
            if child["first_name"] == members[0]["first_name"]:
                members[0]["suffix"], child["suffix"] = "Sr", "Jr"
        return members

    def as_typed(self, person: Record) -> Record:
        row, chance = super().as_typed(person), self.rng.random
        if chance() < 0.3:
            row["middle_name"] = row["middle_name"][0]
        elif chance() < 0.1:
            row["middle_name"] = self.typo(row["middle_name"])
        elif chance() < 0.03:
            row["middle_name"] = self.first[person["gender"]]()
        # Real files hold some plainly wrong values, and no single one should be able to veto a match.
        if row["gender"] and chance() < 0.005:
            row["gender"] = "F" if person["gender"] == "M" else "M"
        if row["dob"] and chance() < 0.005:
            row["dob"] = self.household()[0]["dob"]
        return row | {column: "" for column, rate in EXTRA.items() if chance() < rate}


def flat(field: Field) -> Field:
    """Which values are common or meaningless differs from file to file, so the model keeps none."""
    weights = field.weights
    if field.kind == "given_name":
        # The generator mangles given names more than life does, and a ready model must not take twins for one person.
        weights = {"name": weights["name"] | {"different": round(math.log2(KINDS[field.kind].differs), 2)}}
    return Field(name=field.name, kind=field.kind, group=field.group, weights=weights)


def fit(records: int, seed: int) -> Model:
    columns = [*COLUMNS, *EXTRA]
    rows = [row for _, row in itertools.islice(FullPopulation(records, seed).rows(columns), records)]
    buckets = [{"on": parts.split(), "cap": cap} for parts, cap in RULES]
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "onefold.toml")
        config.write_text(tomli_w.dumps({"buckets": buckets}), encoding="utf-8")
        model = onefold.resolve(pl.DataFrame(rows, schema=columns, orient="row"), config=config).model
    if odd := FIELDS ^ {field.name for field in model.fields}:
        raise SystemExit(f"These fields are missing or unexpected: {', '.join(sorted(odd))}")
    return model.but(layouts=(), fields=tuple(map(flat, model.fields)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=30_000, help="the file size that the prior suits best")
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--out", type=Path, default=TARGET)
    args = parser.parse_args()
    args.out.write_text(fit(args.records, args.seed).model_dump_json(indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
