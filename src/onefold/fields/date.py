"""Birth dates, other dates, years and ages."""

import datetime
from typing import TypeVar

import polars as pl

from onefold.fields.kind import CERTAIN, NO, Clues, Kind, Parts, share_of, verdict
from onefold.fields.spelling import VOCABULARY, lower_ascii

Text = TypeVar("Text", pl.Series, pl.Expr)

BIRTH = r"dob|birth\w*|born|bday|bdate|geburts\w*|naissance|nacimiento|nascita|rozhdeniya|yob|chusheng\w*|shengri"
STYLES = ("day-first", "month-first")
CENTURY_PIVOT = 30  # two-digit years below this are in the 2000s
SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
SPELT_OUT = r"^\D{0,10}\d{1,4}(\s*[-/.]\s*\d{1,2}\s*[-/.]\s*|\D{1,16})\d{1,4}\b|^\d{1,4} \d\d? \d{1,4}$"


def _full_year(year: pl.Expr) -> pl.Expr:
    return pl.when(year >= 100).then(year).when(year < CENTURY_PIVOT).then(year + 2000).otherwise(year + 1900)


def _spaced(text: Text) -> Text:
    """Without the time of day, and with the parts of an eight-digit date set apart."""
    return (
        text.str.replace(r"[t ]\s*\d\d?:\d\d.*$|\.0$", "")
        .str.strip_chars()
        .str.replace(r"^((?:1[5-9]|20)\d\d)(0\d|1[0-2])(\d\d)$", "$1 $2 $3")
        .str.replace(r"^(\d\d?)(\d\d)((?:19|20)\d\d)$", "$1 $2 $3")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3")
    )


def parse(values: pl.Series, style: str | None) -> pl.Series:
    """YYYYMMDD, or YYYY for a year alone. An impossible day is kept, since it is usually one slip from the truth."""
    text = pl.col("text")
    month_name = pl.coalesce(
        pl.when(text.str.contains(rf"(?:^|[^a-z])(?:{names})")).then(month)
        for month, names in enumerate(VOCABULARY["months"], 1)
    )
    numbers = _spaced(text).str.extract_all(r"\d+").cast(pl.List(pl.Int32), strict=False)
    a, b, c, named, count = (pl.col(name) for name in ("a", "b", "c", "named", "count"))
    year_first = a > 31
    day_first = (a > 12) | ((b <= 12) & pl.lit(style != "month-first"))

    def date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
        return pl.when((year + month + day > 0) & (year < 10_000) & (month < 100) & (day < 100)).then(
            _full_year(year) * 10_000 + month * 100 + day
        )

    digits = (
        pl.when(named.is_not_null() & (count == 2))
        .then(pl.when(year_first).then(date(a, named, b)).otherwise(date(b, named, a)))
        .when(count == 3)
        .then(pl.when(year_first).then(date(a, b, c)).when(day_first).then(date(c, b, a)).otherwise(date(c, a, b)))
        .when((count == 1) & a.is_between(2200, 80_000))
        .then((SPREADSHEET_EPOCH + pl.duration(days=a.clip(0, 80_000))).dt.strftime("%Y%m%d").cast(pl.Int32))
        .when(pl.max_horizontal(a, b).is_between(1000, 2199))
        .then(pl.max_horizontal(a, b))
    )
    return (
        pl.LazyFrame({"text": lower_ascii(values)})
        .select(numbers=numbers, named=month_name)
        .select(
            named,
            count=pl.col("numbers").list.len(),
            **{name: pl.col("numbers").list.get(at, null_on_oob=True) for at, name in enumerate("abc")},
        )
        .select(digits.cast(pl.String).str.extract(r"^(\d{4}(?:\d{4})?)$").str.replace(r"^(\d{4})0000$", "$1"))
        .collect()
        .to_series()
    )


def _order(sample: pl.Series) -> str | None:
    """Day or month first, by the values that can be read only one way."""
    sample = _spaced(sample)
    first, second = (
        part.cast(pl.Int32)
        for part in sample.str.extract_groups(r"^\s*(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{2,4}\b").struct.unnest()
    )
    day_first, month_first = ((first > 12) & (second <= 12)).sum(), ((second > 12) & (first <= 12)).sum()
    return None if day_first == month_first else STYLES[month_first > day_first]


def is_ambiguous(sample: pl.Series) -> bool:
    """Whether the order of day and month changes how any value is read."""
    return not parse(sample, STYLES[0]).equals(parse(sample, STYLES[1]))


def _share_of_dates(clues: Clues) -> float:
    spelt = clues.sample.str.contains(rf"{SPELT_OUT}|^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$")
    if share_of(spelt) < 0.5:
        return 0.0
    plausible = parse(clues.sample, None).str.contains(r"^(1[5-9]|20)\d\d(0[1-9]|1[0-2])[0-3]\d$")
    return share_of(spelt & plausible & (clues.sample.str.len_bytes() < 36))


def _is_date(clues: Clues) -> int:
    dates = _share_of_dates(clues)
    named = clues.says("date|day|datum|fecha|dt|time")
    return verdict(named, max(dates, clues.share(r"^[1-5]\d{4}$")), dates)


def _is_birth_date(clues: Clues) -> int:
    dated = max(_share_of_dates(clues), clues.share(r"^\d{4,8}(\.0)?$"))
    return CERTAIN if clues.says(BIRTH) and dated >= 0.5 else NO


def _year(values: pl.Series, style: str | None) -> Parts:
    year = values.str.extract(r"\b(1[5-9]\d\d|20\d\d)").fill_null(values.str.extract(r"^\W*(\d\d?)\W*$"))
    return {"year": pl.select(_full_year(pl.lit(year.cast(pl.Int32, strict=False))).cast(pl.String)).to_series()}


def _is_year(clues: Clues) -> int:
    alone = clues.share(r"^\W*(1[6-9]|20)\d\d\W*$")
    named = clues.says("year|yr|jahr|annee|ano")
    return verdict(named, max(clues.share(r"^\W*(1[5-9]|20)?\d\d\W*$"), alone), alone * (alone > 0.95))


def _age(values: pl.Series, style: str | None) -> Parts:
    """With a year as the style, the values are birth dates and the ages are those reached in that year."""
    if style is None:
        return {"age": values.str.extract(r"^\D*0*(\d{1,3})")}
    return {"age": (int(style) - parse(values, None).str.head(4).cast(pl.Int32)).cast(pl.String)}


BIRTH_DATE = Kind(
    "birth_date",
    lambda values, style: {"birth_date": parse(values, style)},
    _is_birth_date,
    _order,
    STYLES,
    filler="^(1900|1800|1753|1899)(0101|1230|1231)?$|^9999",
    comparisons=("date",),
    group="birth",
    agrees=0.86,
    differs=0.006,
    chance=0.00005,
    shared={"relative": 0.001, "twin": 1.0},
    strength=4,
)
DATE = Kind(
    "date",
    lambda values, style: {"date": parse(values, style)},
    _is_date,
    _order,
    STYLES,
    filler="^(19000101|189912|9999)",
    comparisons=("days",),
    keys=("exact", "fortnight"),
    group="other",
    agrees=0.4,
    differs=0.4,
    strength=1.5,
)
YEAR = Kind("year", _year, _is_year, comparisons=("years",), group="other", agrees=0.6, differs=0.2, chance=0.05)
AGE = Kind(
    "age",
    _age,
    lambda clues: verdict(clues.says("^age|age$|edad"), clues.share(r"^\d{1,3}(\.\d+)?\s*[a-z. ]*$")),
    comparisons=("years",),
    keys=(),
    group="birth",
    agrees=0.6,
    differs=0.03,
    chance=0.015,
    shared={"relative": 0.001, "twin": 1.0},
)
KINDS = (BIRTH_DATE, DATE, YEAR, AGE)
