"""Write two shops' lists of invented product titles, each free of duplicates, as a labelled set.

Products come in families whose members differ only in size, colour or one digit of the model number. Each shop
writes a title its own way: reordered, abbreviated, mistyped, with words dropped and added.
"""

import argparse
import csv
import itertools
import json
import random
import string
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SHOPS = ("left", "right")
IN_BOTH = 0.7  # the share of each list that has a counterpart in the other
SYLLABLES = [
    start + vowel + end
    for start in [*"bcdfghklmnprstvz", "br", "cl", "tr", "st"]
    for vowel in "aeiou"
    for end in ["", "", "n", "r", "x", "l"]
]
STORAGE, SCREENS = "32 GB|64 GB|128 GB|256 GB|512 GB|1 TB|2 TB", "13 inch|15 inch|17 inch|24 inch|27 inch|32 inch"
VOLUMES, POWER = "250 ml|500 ml|750 ml|1.5 litre|2 litre|5 litre", "20 watt|45 watt|65 watt|600 watt|1200 watt"
CLOTHES, PACKS = "Small|Medium|Large|XL|XXL", "2 pack|4 pack|6 pack|12 pack|24 pack"
TECH = "Wireless|Bluetooth|Portable|Professional|Gaming|Slim|Digital|Rechargeable|USB-C|High Definition|Compact"
HOME = "Stainless Steel|Electric|Cordless|Heavy Duty|Adjustable|Automatic|Compact|Professional|Ceramic|Quiet"
WEAR = "Waterproof|Lightweight|Cotton|Insulated|Men's|Women's|Breathable|Classic Fit|Reflective|Merino"
CARE = "Organic|Unscented|Extra Strength|Sensitive|Concentrated|Natural|Fresh Citrus|Lavender|Refill"
# What a brand sells, the sizes that it comes in, its features, and how often it has a model number.
TRADES = [
    ("Smartphone|Tablet|Solid State Drive|Memory Card|Media Player|Flash Drive", STORAGE, TECH, 0.9),
    ("Laptop|Monitor|Television|Laptop Sleeve|Photo Frame", SCREENS, TECH, 0.9),
    ("Speaker|Charger|Amplifier|Soundbar|Power Supply", POWER, TECH, 0.9),
    ("Kettle|Blender|Coffee Maker|Humidifier|Slow Cooker|Water Bottle", VOLUMES, HOME, 0.7),
    ("Drill|Vacuum Cleaner|Sander|Space Heater|Work Light", POWER, HOME, 0.9),
    ("Jacket|Running Shirt|Gloves|Hoodie|Hiking Trousers", CLOTHES, WEAR, 0.3),
    ("Shampoo|Detergent|Hand Soap|Body Lotion|Surface Wipes", PACKS, CARE, 0.1),
]
COLOURS = ["Black", "White", "Silver", "Grey", "Blue", "Navy", "Red", "Green", "Rose Gold", "Yellow"]
EDITIONS = ["", "", "", "", "Pro", "Plus", "Max", "Mini", "Lite", "II", "3"]
PATTER = ["New", "Genuine", "Free Shipping", "with Warranty", "Retail Box", "(Latest Model)", "Best Seller", "Sale"]
SHORT = {
    "Black": "Blk",
    "White": "Wht",
    "Silver": "Slv",
    "Grey": "Gray",
    "Green": "Grn",
    "Wireless": "Wrls",
    "Bluetooth": "BT",
    "Professional": "Prof",
    "Stainless Steel": "SS",
    "High Definition": "HD",
    "Solid State Drive": "SSD",
    "Television": "TV",
    "Adjustable": "Adj",
    "Automatic": "Auto",
    "Small": "S",
    "Medium": "M",
    "Large": "L",
}
SHORT_UNITS = {"inch": '"', "litre": "L", "watt": "W", "pack": "pk"}


class Product(NamedTuple):
    brand: str
    line: str
    model: str
    features: tuple[str, ...]
    noun: str
    size: str
    colour: str


class Catalogue:
    def __init__(self, titles: int, seed: int) -> None:
        self.rng = random.Random(seed)
        self.brands = [(self.word(), self.rng.choice(TRADES)) for _ in range(max(12, titles // 150))]
        self.popularity = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(self.brands))))
        self.lines = [self.word() for _ in range(max(200, titles // 8))]

    def word(self) -> str:
        return "".join(self.rng.choices(SYLLABLES, k=self.rng.choice([2, 2, 3]))).title()

    def family(self) -> list[Product]:
        rng = self.rng
        brand, (nouns, sizes, features, numbered) = rng.choices(self.brands, cum_weights=self.popularity)[0]
        line, noun = f"{rng.choice(self.lines)} {rng.choice(EDITIONS)}".strip(), rng.choice(nouns.split("|"))
        chosen = tuple(rng.sample(features.split("|"), rng.randint(1, 3)))
        letters = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(2, 3))) * (rng.random() < numbered)
        number = rng.randint(100, 9000)
        variants = itertools.product(rng.sample(sizes.split("|"), 3), rng.sample(COLOURS, 3))
        siblings = rng.sample(list(variants), rng.choices([1, 2, 3, 4, 6], [45, 25, 15, 10, 5])[0])
        step = rng.choice([0, 1, 10])  # with 0, the whole family has one model number
        return [
            Product(brand, line, letters and f"{letters}-{number + at * step}", chosen, noun, size, colour)
            for at, (size, colour) in enumerate(siblings)
        ]

    def products(self) -> Iterator[Product]:
        seen = set()
        for family in iter(self.family, None):
            if (key := (family[0].brand, family[0].line, family[0].noun)) not in seen:
                seen.add(key)
                yield from family

    def typo(self, text: str) -> str:
        at = self.rng.randrange(len(text) - 1)
        a, b = text[at], text[at + 1]
        slip = self.rng.choice([b, b + a, a + a + b, self.rng.choice(string.ascii_lowercase) + b])
        return text[:at] + slip + text[at + 2 :] if (a + b).isalpha() else text

    def title(self, product: Product) -> str:
        rng, chance = self.rng, self.rng.random
        amount, _, unit = product.size.partition(" ")
        size = amount + SHORT_UNITS.get(unit, unit) if chance() < 0.5 else product.size
        model = product.model.replace("-", rng.choice(["-", "-", "", " "]))
        dropping = [(product.brand, 0.04), (product.line, 0.05), (model, 0.25)]
        dropping += [*((feature, 0.3) for feature in product.features), (product.noun, 0.04), (size, 0.07)]
        parts = [part for part, rate in [*dropping, (product.colour, 0.1)] if part and chance() >= rate]
        parts = [SHORT.get(part, part) if chance() < 0.25 else part for part in parts]
        for _ in range(rng.choices([0, 1, 2], [45, 35, 20])[0] if parts else 0):
            moved = parts.pop(rng.randrange(len(parts)))
            parts.insert(rng.randint(0, len(parts)), moved)
        for words in rng.sample(PATTER, rng.choices([0, 1, 2], [65, 28, 7])[0]):
            parts.insert(rng.choice([0, len(parts)]), words)
        title = " ".join(parts) or product.noun
        title = self.typo(title) if chance() < 0.2 else title
        return rng.choices([title, title.lower(), title.upper()], [80, 12, 8])[0]


def lists(titles: int, seed: int) -> dict[str, list[tuple[int, str]]]:
    """Each shop's products and their titles."""
    catalogue, shared = Catalogue(titles, seed), round(titles * IN_BOTH)
    products = list(enumerate(itertools.islice(catalogue.products(), 2 * titles - shared)))
    catalogue.rng.shuffle(products)  # so that a product with no counterpart often has a sibling with one
    shops = {}
    for shop, stock in zip(SHOPS, (products[:titles], products[-titles:]), strict=True):
        catalogue.rng.shuffle(stock)
        shops[shop] = [(entity, catalogue.title(product)) for entity, product in stock]
    return shops


def write(titles: int, out: Path, seed: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with (out / "truth.csv").open("w", newline="") as truth:
        csv.writer(truth).writerow(["id", "entity"])
        for shop, rows in lists(titles, seed).items():
            with (out / f"{shop}.csv").open("w", newline="") as file:
                csv.writer(file).writerow(["id", "title"])
                csv.writer(file).writerows((f"{shop[0]}{n}", title) for n, (_, title) in enumerate(rows))
            csv.writer(truth).writerows((f"{shop[0]}{n}", entity) for n, (entity, _) in enumerate(rows))
    about = {"domain": "products", "sources": [f"{shop}.csv" for shop in SHOPS], "records": 2 * titles, "real": False}
    (out / "about.json").write_text(json.dumps({**about, "duplicate_free_sources": True}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("titles", type=int, help="in each list")
    parser.add_argument("out", type=Path)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    args = parser.parse_args()
    write(args.titles, args.out, args.seed)


if __name__ == "__main__":
    main()
