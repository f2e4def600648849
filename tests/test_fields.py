"""Each kind cleans the spellings of one value to the same thing, and keeps different values apart."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold.fields import KINDS


def parts(kind, value, style=None):
    cleaned = KINDS[kind].clean(pl.Series([value], dtype=pl.String), style)
    return {part: values[0] for part, values in cleaned.items() if values[0]}


def clean(kind, value, style=None):
    return parts(kind, value, style).get(kind)


# A kind, a cleaned value, and its spellings.
SPELLINGS = [
    ("given_name", "jose", ["José", "JOSE", " jose ", "Jose\u0301", "Mr. José", "Dr Jose", "José Luis", "Ｊｏｓｅ"]),
    ("given_name", "ivan", ["Иван", "IVAN"]),
    ("middle_name", "j", ["J.", "j"]),
    ("surname", "obrien", ["O'Brien", "O’Brien", "OBRIEN", "O`Brien", "O'Brien Jr.", "O'Brien, PhD"]),
    ("surname", "garcia lopez", ["García-López", "Garcia  Lopez", "GARCIA\u00a0LOPEZ"]),
    ("surname", "strauss", ["Strauß", "STRAUSS"]),
    ("surname", "lukasiewicz", ["Łukasiewicz"]),
    ("surname", "nguyen", ["Nguyễn"]),
    ("suffix", "jr", ["Jr", "JR.", "Junior", "Jnr"]),
    ("suffix", "iii", ["III", "3rd"]),
    ("gender", "f", ["F", "female", "Woman", "weiblich", "Femme", "Féminin", "Mujer", "Feminino", "Ж"]),
    ("gender", "m", ["m", "MALE", "männlich", "Homme", "Masculino", "М"]),
    ("gender", None, ["U", "X", "Other"]),
    ("birth_date", "19840723", ["1984-07-23", "1984/7/23", "19840723", "23/07/1984", "7/23/1984", "23.07.84"]),
    ("birth_date", "19840723", ["23 July 1984", "July 23, 1984", "23-Jul-84", "Jul 23rd 1984", "23JUL1984"]),
    ("birth_date", "19840723", ["1984-07-23T00:00:00Z", "1984-07-23 14:05", "7/23/1984 12:00:00 AM", "30886"]),
    ("birth_date", "19840723", ["23. Juli 1984", "23 juillet 1984", "23 de julio de 1984", "23 июля 1984"]),
    ("birth_date", "19840723", ["1984年7月23日", "Monday, July 23, 1984", "23071984", "1984. 07. 23."]),
    ("birth_date", "19840323", ["23. März 1984", "23 mars 1984", "23 maart 1984"]),
    ("birth_date", "19840823", ["23 août 1984", "martes, 23 de agosto de 1984"]),
    ("birth_date", "1984", ["1984", "1984.0", "1984-00-00"]),
    ("birth_date", None, ["soon", "--", "0000-00-00"]),
    ("year", "1999", ["1999", "(1999)", "'99", "1999.0", "May 1999"]),
    ("age", "42", ["42", "42 years", "042", "42.0"]),
    ("phone", "2125550142", ["(212) 555-0142", "212.555.0142", "+1 212 555 0142", "1-212-555-0142", "2125550142.0"]),
    ("phone", "2125550142", ["212-555-0142 x31", "212-555-0142 ext. 7", "001 212 555 0142", "tel:+12125550142"]),
    ("phone", "2125550142", ["212-555-0142, ext. 12", "212-555-0142 (home)", "212-555-0142; n/a"]),
    ("phone", "2079460958", ["020 7946 0958", "+44 20 7946 0958", "+44 (0)20 7946 0958", "0044 20 7946 0958"]),
    ("phone", "199001234", ["01 99 00 12 34", "+33 1 99 00 12 34", "01.99.00.12.34"]),
    ("phone", "3023125042", ["030/23125042", "+49 30 23125042", "030 / 23125042", "(030) 23125-042"]),
    ("phone", "491570156", ["0491 570 156", "+61 491 570 156"]),
    ("phone", "2125550142|3105550199", ["212-555-0142; 310-555-0199", "(310) 555-0199 / (212) 555-0142"]),
    ("phone", "2125550142|3105550199", ["2125550142,3105550199", "2125550142/3105550199"]),
    ("phone", None, ["000-000-0000", "9999999999", "123-456-7890", "n/a", "12"]),
    ("email", "ann@example.com", ["Ann@Example.COM", " ann@example.com ", "mailto:ann@example.com"]),
    ("email", "ann@example.com", ["Ann Lee <ann@example.com>", "ann @example.com", "ann@example.com;"]),
    ("email", "ann@example.com", ['"Lee, Ann" <ann@example.com>']),
    ("email", "a@example.com|b@example.org", ["b@example.org; a@example.com", "a@example.com, b@example.org"]),
    ("email", None, ["noemail@example.com", "none@example.com", "no-reply@example.com", "n/a"]),
    ("url", "example.com", ["https://www.example.com/", "EXAMPLE.com", "http://example.com/index.html"]),
    ("url", "example.com", ["example.com/?utm_source=mail", "www.example.com/#top"]),
    ("street", "12 n main st", ["12 North Main Street", "12 N. Main St.", "12 N MAIN ST APT 4", "12, N Main St"]),
    ("street", "12 n main st", ["Flat 4, 12 North Main Street", "12 N Main St #4", "12 N Main St, Salem, OR 97301"]),
    ("street", "350 5th ave", ["350 Fifth Avenue", "350 5th Av"]),
    ("unit", "4b", ["Apt 4B", "#4b", "4-B", "Unit 4B", "Apt. #4B", "Flat 4b"]),
    ("postcode", "2134", ["02134", "2134", "02134-1234", "021341234", "2134.0"]),
    ("postcode", "sw1a1aa", ["SW1A 1AA", "sw1a1aa"]),
    ("postcode", "1012ab", ["1012 AB", "1012AB"]),
    ("city", "st louis", ["St. Louis", "Saint Louis", "ST LOUIS"]),
    ("city", "sao paulo", ["São Paulo", "Sao-Paulo"]),
    ("identifier", "78051120", ["078-05-1120", "078 05 1120", "78051120", "78051120.0"]),
    ("identifier", "qq123456c", ["QQ 12 34 56 C", "qq123456c"]),
    ("identifier", None, ["000-00-0000", "999999999", "XXX-XX-XXXX", "1.23457E+15"]),
    ("number", "1234.5", ["1234.5", "1,234.50", "1.234,50", "1 234,50", "$1,234.50", "1'234.50", "1234,5 €"]),
    ("number", "1234.5", ["EUR 1.234,50", "1\u202f234,50", "1.2345E+3"]),
    ("number", "-12.5", ["-12.50", "(12.50)", "12.50-", "-$12.50", "−12,50"]),
    ("number", "215", ["3:35", "3m 35s", "215"]),
    ("coordinates", "48.8584 2.2945", ["48.8584, 2.2945", "(48.8584 2.2945)", "POINT (2.2945 48.8584)"]),
    ("coordinates", "48.8584 2.2945", ["48,8584; 2,2945", "48.858400,2.294500"]),
    ("coordinates", "-33.8568 151.2153", ["-33.8568, 151.2153", "33.8568° S, 151.2153° E"]),
    ("organisation", "acme", ["Acme Inc.", "ACME, Incorporated", "The Acme Company", "Acme L.L.C.", "Acme Pty Ltd"]),
    ("organisation", "acme", ["Acme GmbH & Co. KG", "Acme S.A.", "Acme S.p.A.", "Acme B.V.", "Acme Co., Ltd."]),
    ("organisation", "acme", ["Acme A/S", "Acme S.A. de C.V.", "ООО Acme"]),
    ("organisation", "smith sons", ["Smith & Sons", "Smith and Sons Ltd", "Smith + Sons"]),
    ("organisation", "harbor fund 3", ["Harbor Fund III, L.P.", "Harbor Fund 3 LP"]),
    ("title", "zenix phone 128 gb", ["Zenix Phone 128GB", "ZENIX phone, 128 GB", "<b>Zenix</b> Phone (128-GB)"]),
    ("codes", "zx410", ["Zenix ZX-410 128GB", "zx410 by Zenix"]),
    ("category", "home garden", ["Home & Garden", "HOME/GARDEN"]),
]


@pytest.mark.parametrize(("kind", "cleaned", "spellings"), SPELLINGS, ids=[f"{k}-{s[0]}" for k, _, s in SPELLINGS])
def test_spellings(kind, cleaned, spellings):
    assert {spelling: clean(kind, spelling) for spelling in spellings} == dict.fromkeys(spellings, cleaned)


@pytest.mark.parametrize(
    ("kind", "a", "b"),
    [
        ("street", "Hauptstraße 12", "Hauptstr. 12"),
        ("street", "Berliner Straße 12", "12 Berliner Str."),
        ("street", "Calle Mayor, 12", "Calle Mayor 12"),
        ("street", "12, rue de l'Église", "12 RUE DE L’EGLISE"),
        ("street", "P.O. Box 118", "PO Box 118"),
        ("organisation", "Univ. of Leeds", "The University of Leeds"),
        ("organisation", "A.B.C. Intl", "ABC International"),
    ],
)
def test_alike(kind, a, b):
    assert clean(kind, a) == clean(kind, b) is not None


@pytest.mark.parametrize(
    ("kind", "a", "b"),
    [
        ("street", "12 Main St", "21 Main St"),
        ("street", "12 N Main St", "12 S Main St"),
        ("street", "PO Box 11811", "PO Box 11812"),
        ("street", "400 County Road 12345", "400 Church Road"),
        ("postcode", "100-0001", "100-0002"),
        ("postcode", "1000-001", "1000-205"),
        ("suffix", "Jr", "Sr"),
        ("phone", "212-555-0142", "213-555-0142"),
        ("email", "ann@example.com", "ann@example.org"),
        ("organisation", "Harbor Fund II", "Harbor Fund III"),
        ("organisation", "The Limited", "The Company"),
        ("title", "Kettle 1.5 L", "Kettle 15 L"),
        ("title", "Cable 1.05 m", "Cable 1.5 m"),
        ("number", "12", "-12"),
    ],
)
def test_different(kind, a, b):
    assert None is not clean(kind, a) != clean(kind, b) is not None


@pytest.mark.parametrize(
    ("name", "given_name", "middle_name", "surname", "suffix"),
    [
        ("John Smith", "john", None, "smith", None),
        ("SMITH, JOHN A.", "john", "a", "smith", None),
        ("Dr. John A. Smith, Jr.", "john", "a", "smith", "jr"),
        ("Smith Jr., John", "john", None, "smith", "jr"),
        ("Smith, John, III", "john", None, "smith", "iii"),
        ("John Smith, PhD", "john", None, "smith", None),
        ("John Smith, M.D.", "john", None, "smith", None),
        ("John (Jack) Smith", "john", None, "smith", None),
        ("Mrs Smith", None, None, "smith", None),
        ("Anna van der Berg", "anna", None, "van der berg", None),
        ("van der Berg, Anna", "anna", None, "van der berg", None),
        ("Al Smith", "al", None, "smith", None),
        ("Mary Smith-Jones", "mary", None, "smith jones", None),
        ("García López, María", "maria", None, "garcia lopez", None),
        ("Петров Иван Сергеевич", "ivan", "sergeevich", "petrov", None),
        ("王伟", "wei", None, "wang", None),
    ],
)
def test_a_full_name_is_taken_apart(name, given_name, middle_name, surname, suffix):
    found = parts("full_name", name)
    wanted = {"given_name": given_name, "middle_name": middle_name, "surname": surname, "suffix": suffix}
    assert {part: found.get(part) for part in wanted} == wanted


@pytest.mark.parametrize(
    ("address", "wanted"),
    [
        (
            "12 Elm St Apt 4, Salem, OR 97301",
            {"street": "12 elm st", "unit": "4", "city": "salem", "postcode": "97301"},
        ),
        (
            "Flat 2, 9 Mill Lane, Leeds LS1 4AB",
            {"street": "9 mill ln", "unit": "2", "city": "leeds", "postcode": "ls14ab"},
        ),
        ("Lindenweg 7, 10115 Berlin", {"street": "7 lindenweg", "city": "berlin", "postcode": "10115"}),
        ("8 rue Haute\n75011 Paris", {"street": "8 rue haute", "city": "paris", "postcode": "75011"}),
        ("55 King St W, Toronto, ON M5K 1A1", {"street": "55 king st w", "city": "toronto", "postcode": "m5k1a1"}),
        ("12345 Elm St, Salem", {"street": "12345 elm st", "city": "salem"}),
    ],
)
def test_a_whole_address_is_taken_apart(address, wanted):
    assert parts("street", address) == wanted


@pytest.mark.parametrize(
    ("kind", "column", "value", "cleaned"),
    [
        ("birth_date", ["25/12/1980", "03/04/1975"], "03/04/1975", "19750403"),
        ("birth_date", ["12/25/1980", "03/04/1975"], "03/04/1975", "19750304"),
        ("birth_date", ["12251980", "03041975"], "03041975", "19750304"),
        ("birth_date", ["12/25/1980", "1975-03-04"], "1975-03-04", "19750304"),
        ("number", ["12,50", "1.234"], "1.234", "1234"),
        ("number", ["12.50", "1.234"], "1.234", "1.234"),
        ("number", ["12.50", "1,234"], "1,234", "1234"),
    ],
)
def test_the_rest_of_the_column_settles_an_ambiguous_value(kind, column, value, cleaned):
    assert clean(kind, value, KINDS[kind].style(pl.Series(column))) == cleaned


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(st.lists(st.none() | st.text(max_size=12) | st.text("0123456789-/., :|;@#ae٣", max_size=25), max_size=30))
def test_any_text_is_cleaned_to_ascii(kind, values):
    for cleaned in KINDS[kind].clean(pl.Series(values, dtype=pl.String), None).values():
        assert len(cleaned) == len(values)
        assert all(value.isascii() for value in cleaned.drop_nulls())
