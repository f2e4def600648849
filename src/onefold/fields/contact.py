"""Phone numbers, email addresses and web addresses."""

import polars as pl

from onefold.fields.kind import CERTAIN, NO, Clues, Kind, single, verdict
from onefold.fields.spelling import as_set, blank_out, lower_ascii, where

# Country calling codes are one digit, one of these pairs, or else three digits.
COUNTRY_CODE = r"^\W*?(?:\+|00)\W*(?:1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[2-9]\d\d)"
ONE_DIGIT_REPEATED = "|".join(f"{digit}+" for digit in range(10))
PHONE = r"\w*phones?|tel\w*|mobile|mob|cell|fax|handy|msisdn|landline|contact (number|no)|shouji\w*|dianhua"


def _phone(values: pl.Series) -> pl.Series:
    """The national number: no country code, trunk prefix or extension."""

    def national(dialled: pl.Series) -> pl.Series:
        return dialled.str.replace(r"(?i)\s*(?:x|ext\w*\.?)\s*\d+\s*$|\.0$", "").str.replace(COUNTRY_CODE, "")

    text = where(values, r"[+xX]|^00|\.0$", national).str.replace_many([" ", "-", "(", ")"], [""])
    digits = where(text, "[^0-9]", lambda rest: lower_ascii(rest).str.replace_all("[^0-9]+", ""))
    digits = digits.str.tail(10).str.strip_chars_start("0")
    return blank_out(digits, digits.str.contains(rf"^(?:\d{{0,4}}|{ONE_DIGIT_REPEATED}|1234567(?:890?)?)$"))


def _phones(values: pl.Series) -> pl.Series:
    """A slash parts two numbers only after a whole one: it also follows an area code."""
    listed = where(values, "/", lambda slashed: slashed.str.replace_all(r"((?:\d\W{0,2}){6}\d)\s*/", "$1;"))
    return as_set(listed, r"[;,|\n]|\s(?:or|and)\s", _phone)


def _is_phone(clues: Clues) -> int:
    dialled = clues.share(r"^(\+\d[\d ()./-]{7,18}|\(\d{2,5}\) ?\d[\d -]{5,10}|\d{3}[-./ ]\d{3}[-. ]\d{4})$")
    return CERTAIN if clues.says(PHONE) and clues.share(r"(\d\D{0,3}){6}") >= 0.4 else verdict(False, 0, 2 * dialled)


def _email(values: pl.Series) -> pl.Series:
    def bare(wrapped: pl.Series) -> pl.Series:
        return wrapped.str.replace(r"^.*<([^<>]*@[^<>]*)>.*$|^\s*mailto:", "$1").str.replace_all(r"[\s|]", "")

    address = where(lower_ascii(values), r"[\s<:|]", bare)
    nobody = r"^(?:no[._-]?(?:e?mail|reply|ne|body)?|n/?a|unknown|test|null|dummy|x+)@|^[^@]{0,7}$"
    return blank_out(address, address.str.contains(nobody))


def _url(values: pl.Series) -> pl.Series:
    address = lower_ascii(values).str.strip_chars().str.replace(r"^(?:[a-z]+://)?(?:www\d?\.)?", "")
    return address.str.replace_all(r"[?&]utm_.*$|#.*$|[\s|]", "").str.replace(r"/(?:index\.\w+)?$", "")


KINDS = (
    Kind(
        "email",
        single("email", lambda values: as_set(values, r"[;,|]|\s+(?:/|or|and)\s+", _email)),
        lambda clues: CERTAIN if clues.share(r"\S@\S+\.\S") >= (0.2 if clues.says("e ?mail|mail") else 0.6) else NO,
        joiner=";",
        agrees=0.72,
        differs=0.2,
        chance=0.000001,
        shared={"relative": 0.05, "colleague": 0.1},
        own=True,
        strength=3,
    ),
    Kind(
        "phone",
        single("phone", _phones),
        _is_phone,
        joiner=";",
        agrees=0.72,
        differs=0.22,
        chance=0.000001,
        shared={"relative": 0.4, "twin": 0.9, "colleague": 0.5},
        own=True,
        strength=4,
    ),
    Kind(
        "url",
        single("url", lambda values: as_set(values, r";|,\s", _url)),
        lambda clues: verdict(
            clues.says("url|web ?site|web|homepage|domain|link"),
            clues.share(r"^\S+\.[a-z]{2,}\S*$"),
            clues.share(r"^(https?://|www\.)\S+$"),
        ),
        joiner=";",
        agrees=0.7,
        differs=0.25,
        chance=0.0001,
        shared={"relative": 0.3, "colleague": 0.9},
        own=True,
        strength=2,
    ),
)
