"""Numbers and codes that are issued to one thing: a passport, an account, a barcode."""

import polars as pl

from onefold.fields.contact import ONE_DIGIT_REPEATED
from onefold.fields.kind import BY_HEADER, FALLBACK, NO, Clues, Kind, share_of, single
from onefold.fields.spelling import as_set, blank_out, lower_ascii

# Issued by someone other than the system that exported the file, so never just a row key.
ISSUED = (
    r"ssn|sin|nino|nhs|mrn|npi|passport|licen[cs]e|national|social|tax|tin|ein|vat|iban|lei|duns|cpf|nric"
    r"|isbn|issn|doi|ean|upc|gtin|barcode|vin|imei|mpn|sku"
    r"|pan|aadhaa?r|dni|nie|nif|cif|rut|curp|rfc|bsn|pesel|abn|shenfenzheng\w*"
)
HEADER = rf"{ISSUED}|id|identifier|number|no|num|nr|code|ref|reference|account|acct|serial|key|model ?no"


def _identifier(values: pl.Series) -> pl.Series:
    """Without leading zeros, which spreadsheets drop. One that a spreadsheet rounded to 1.23E+15 is lost."""
    text = lower_ascii(values).str.replace(r"\.0$|^\d\.\d+e\+\d+$", "")
    code = text.str.replace_all("[^a-z0-9]+", "").str.strip_chars_start("0")
    return blank_out(code, code.str.contains(rf"^(?:{ONE_DIGIT_REPEATED}|x+|123456789)$") & (code.str.len_bytes() > 5))


def _is_identifier(clues: Clues) -> int:
    coded = clues.share(r"^[a-z#]{0,8}[\s./-]?\d[\w./ -]{2,40}$|^[\w-]*\d[\w-]{3,}$")
    if clues.says(HEADER) and coded >= 0.6 and (clues.distinct > 0.3 or clues.says(ISSUED)):
        return BY_HEADER
    long = share_of(
        clues.sample.str.contains(r"^[a-z\d-]*\d[a-z\d-]*$|^\d+(\.\d+){3}$") & (clues.sample.str.len_bytes() > 5)
    )
    return FALLBACK if long >= 0.9 and clues.distinct > 0.4 else NO


KINDS = (
    Kind(
        "identifier",
        single("identifier", lambda values: as_set(values, r"[;|]|,\s", _identifier)),
        _is_identifier,
        joiner=";",
        agrees=0.92,
        differs=0.002,
        chance=0.000001,
        shared={"relative": 0.0005},
        own=True,
        strength=5,
    ),
)
