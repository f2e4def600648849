"""Write the sample of invented people that `onefold demo` resolves."""

import csv
import itertools

from make_people import COLUMNS, Population

from onefold import sample

RECORDS, SEED = 1_000, 7


class Fictional(Population):
    """People whom nobody can ring: North America keeps 555-0100 to 555-0199 for fiction."""

    def phone(self) -> str:
        return f"{self.rng.randint(201, 989)}55501{self.rng.randrange(100):02}"

    def typo(self, text: str, alphabet: str = "abcdefghijklmnopqrstuvwxyz") -> str:
        """Slips spare the parts that make a phone number or an email address fictional."""
        if "@" in text:
            local, domain = text.split("@")
            return f"{super().typo(local, alphabet)}@{domain}"
        if text.isdigit() and text[3:8] == "55501":
            return text[:-1] + self.rng.choice(alphabet)
        return super().typo(text, alphabet)


def main() -> None:
    population = Fictional(RECORDS, SEED)
    rows = [row for _, row in itertools.islice(population.rows(), RECORDS)]
    population.rng.shuffle(rows)
    with sample.path().open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["id", *COLUMNS])
        writer.writerows([number, *row] for number, row in enumerate(rows, 1))


if __name__ == "__main__":
    main()
