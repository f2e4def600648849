"""Titles, lists, descriptions and categories, and the numbers and model codes inside them."""

import polars as pl

from onefold.fields.kind import BY_HEADER, BY_VALUES, FALLBACK, NO, Clues, Kind, Parts, single
from onefold.fields.spelling import VOCABULARY, any_of, lower_ascii, replace_words, words

COMPARISONS = ("grams", "words", "contained")
KEYS = ("exact", "words", "word_pairs", "gram_pairs", "start")
MOST_WORDS = 40


def _first_words(text: pl.Series) -> pl.Series:
    return text.str.extract(rf"^(\S+(?: \S+){{0,{MOST_WORDS - 1}}})")


def _text(values: pl.Series) -> pl.Series:
    """Letters and digits are parted, so that '128GB' and '128 GB' are the same."""
    text = lower_ascii(values).str.replace_all(r"&#?\w{2,6};|</?[a-z]{1,6} ?/?>|\.0+\b", " ")
    # Leading zeros are dropped below, but 1.05 must not become 1.5.
    text = text.str.replace_all(r"(\d)\.0(\d)", "${1}0$2")
    text = words(text).str.replace_all(r"([a-z])(\d)", "$1 $2").str.replace_all(r"(\d)([a-z])", "$1 $2")
    return _first_words(
        replace_words(text.str.replace_all(r"\b0+(\d)", "$1"), VOCABULARY["numerals"] | {"grey": "gray"})
    )


def numbers_in(text: pl.Series) -> pl.Series:
    """The distinct numbers in cleaned text, or a dash for none."""
    return text.str.extract_all(r"\d+").list.unique().list.sort().list.join(" ").str.replace("^$", "-")


def _variants_in(text: pl.Series) -> pl.Series:
    """Colours and sizes: common words, which weigh little as text, and yet tell one product from the next."""
    found = text.str.extract_all(rf"(?-u)\b{any_of(VOCABULARY['variants'])}\b")
    return found.list.unique().list.sort().list.join(" ")


def _codes_in(values: pl.Series) -> pl.Series:
    """Words such as 'ZX-410' that mix letters with digits, and long numbers; not sizes such as '128GB'."""
    found = lower_ascii(values).str.replace_all("[-/.]", "").str.extract_all(r"\b[a-z]*\d[a-z\d]*")
    code = pl.element()
    is_code = (code.str.len_bytes() >= 4) & ~code.str.contains(r"^\d{1,4}[a-z]{0,7}$")
    return found.list.filter(is_code).list.unique().list.sort().list.head(6).list.join("|")


def _title(values: pl.Series, style: str | None) -> Parts:
    text = _text(values)
    return {"title": text, "numbers": numbers_in(text), "codes": _codes_in(values), "variant": _variants_in(text)}


def _is_title(clues: Clues) -> int:
    if clues.share("[a-z]{2}") < 0.5 or clues.distinct < 0.1 or clues.words < 1.2:
        return NO
    return BY_HEADER if clues.says("title|product|item|headline|memo|titel|titre") else BY_VALUES * clues.says("name")


def _is_list(clues: Clues) -> int:
    return BY_HEADER if clues.says("authors?|editors|artists|actors|cast|inventors|tags|keywords") else NO


def _is_category(clues: Clues) -> int:
    return FALLBACK if clues.words < (4 if clues.distinct < 0.25 else 2 if clues.distinct < 0.5 else 0) else NO


OTHER = {"relative": 0.3}
KINDS = (
    Kind("list", single("list", _text), _is_list, comparisons=("grams", "contained"), keys=("word_pairs",), agrees=0.4),
    Kind("title", _title, _is_title, comparisons=COMPARISONS, keys=KEYS, agrees=0.55, differs=0.15, chance=0.0001),
    Kind(
        "category",
        single("category", words),
        _is_category,
        group="other",
        agrees=0.65,
        differs=0.3,
        chance=0.2,
        shared=OTHER,
        strength=0.5,
    ),
    Kind(
        "text",
        single("text", _text),
        lambda clues: FALLBACK,
        comparisons=("grams",),
        keys=("word_pairs",),
        group="other",
        agrees=0.4,
        differs=0.4,
        shared=OTHER,
    ),
    Kind("record", single("record", _text), comparisons=COMPARISONS, keys=("words", "word_pairs")),
    Kind(
        "numbers",
        single("numbers", lambda values: numbers_in(_text(values))),
        comparisons=("numbers",),
        keys=(),
        differs=0.03,
        chance=0.05,
    ),
    Kind("variant", single("variant", lambda values: _variants_in(_text(values))), comparisons=("numbers",), keys=()),
    Kind("codes", single("codes", _codes_in), agrees=0.6, chance=0.00001, strength=3),
)
