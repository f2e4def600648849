"""What columns are taken for, by their headers and by their values."""

import polars as pl
import pytest
from people import accuracy, crowd, shops

import onefold

FIELDS = ["given_name", "surname", "gender", "birth_date", "street", "city", "postcode", "phone", "email"]
HEADERS = {
    "spaced": "First Name,Last Name,Gender,Date of Birth,Street Address,City,ZIP Code,Phone Number,E-mail Address",
    "terse": "FNAME,LNAME,SEX,D.O.B.,ADDR1,CITY,ZIP5,TEL,EMAIL",
    "camel": "givenName,familyName,sex,birthDate,addressLine1,addressLocality,postalCode,mobilePhone,emailAddress",
    "prefixed": "cust_first_nm,cust_last_nm,cust_sex_cd,cust_birth_dt,cust_addr,cust_city,cust_zip,cust_ph,cust_eml",
    "salesforce": "FirstName,LastName,Gender__c,Birthdate,MailingStreet,MailingCity,MailingPostalCode,Phone,Email",
    "british": "Forename,Surname,Sex,DOB,Address 1,Town,Post Code,Mobile,Email",
    "german": "Vorname,Nachname,Geschlecht,Geburtsdatum,Straße,Wohnort,PLZ,Telefon,E-Mail",
    "french": "Prénom,Nom,Sexe,Date de naissance,Adresse,Ville,Code postal,Téléphone,Courriel",
    "spanish": "Nombre,Apellidos,Sexo,Fecha de nacimiento,Dirección,Ciudad,Código postal,Teléfono,Correo",
    "italian": "Nome,Cognome,Sesso,Data di nascita,Indirizzo,Città,CAP,Telefono,Email",
    "portuguese": "Nome,Sobrenome,Sexo,Data de nascimento,Endereço,Cidade,CEP,Telefone,E-mail",
    "dutch": "Voornaam,Achternaam,Geslacht,Geboortedatum,Adres,Woonplaats,Postcode,Telefoon,E-mail",
    "russian": "Имя,Фамилия,Пол,Дата рождения,Адрес,Город,Индекс,Телефон,Почта",
}


def layout(frame, **options):
    return onefold.resolve(frame, **options).model.layouts[0]


def kinds(frame):
    return {column: r.kind for r in layout(frame).readings if r.kind != "record" for column in r.columns}


def headed(frame, headers):
    return frame.rename(dict(zip(frame.columns[1:], headers, strict=True)))


def cycled(values, length):
    return pl.Series([values[at % len(values)] for at in range(length)])


@pytest.mark.parametrize("style", HEADERS)
def test_headers(style):
    headers = HEADERS[style].split(",")
    assert kinds(headed(crowd(150), headers)) == dict(zip(headers, FIELDS, strict=True))


def test_values_alone_tell_most_kinds():
    found = kinds(headed(crowd(), [f"col{at}" for at in range(9)]))
    telling = {f"col{at}": kind for at, kind in enumerate(FIELDS) if kind not in ("city", "postcode")}
    assert {column: found.get(column) for column in telling} == telling


def test_uninformative_headers_cost_little_accuracy():
    people = crowd(1500)
    blind = accuracy(onefold.resolve(headed(people, "ABCDEFGHI")))
    assert blind["f1"] > accuracy(onefold.resolve(people))["f1"] - 0.03


@pytest.mark.parametrize("other", [HEADERS["german"], HEADERS["terse"], "A,B,C,D,E,F,G,H,I"])
def test_sources_with_different_headers_line_up(other):
    people = crowd(600)
    result = onefold.resolve({"a": people.gather_every(2), "b": headed(people.gather_every(2, 1), other.split(","))})
    first, second = ({r.columns[0]: r.field for r in own.readings} for own in result.model.layouts)
    assert [second.get(name) for name in other.split(",")] == [first[name] for name in people.columns[1:]]
    assert accuracy(result)["f1"] > 0.95


@pytest.mark.parametrize(
    ("header", "pattern", "kind"),
    [
        ("SSN", "9{n:02}-{n:02}-4{n:03}", "identifier"),
        ("Passport No", "X{n:03}81{n:02}", "identifier"),
        ("NHS number", "999 {n:03} 1{n:03}", "identifier"),
        ("Website", "shop{n}.example.com", "url"),
        ("x", "https://example.com/{n}", "url"),
        ("x", "+44 20 7946 0{n:03}", "phone"),
        ("x", "LS{n} 4AB", "postcode"),
        ("x", "51.{n:03}1, -0.{n:03}7", "coordinates"),
        ("Balance", "${n},204.50", "number"),
        ("Employer", "Works {n} Ltd", "organisation"),
        ("Apt", "{n}B", "unit"),
        ("Visit date", "2021-03-1{d}", "date"),
        ("IP address", "192.0.2.{n}", "identifier"),
    ],
)
def test_one_more_column(header, pattern, kind):
    people = crowd(150).drop("phone", "postcode")
    values = [pattern.format(n=n, d=n % 10) for n in range(10, 99)]
    assert kinds(people.with_columns(cycled(values, 150).alias(header))).get(header) == kind


def test_columns_that_are_no_evidence_are_left_out():
    row = pl.int_range(pl.len())
    people = crowd(150).with_columns(
        row_number=row + 1,
        created_at=pl.format("2024-01-{} 10:00:00", row % 18 + 10),
        surname_copy=pl.col("last_name").str.to_uppercase(),
        spare=pl.lit(None, pl.String),
        unfilled=pl.lit("N/A"),
    )
    found = layout(people)
    assert found.id == "id"
    assert found.left_out.keys() - {"surname_copy", "last_name"} == {"row_number", "created_at", "spare", "unfilled"}
    assert len(found.left_out.keys() & {"surname_copy", "last_name"}) == 1


@pytest.mark.parametrize("header", ["id", "ID", "rec_id", "Record No", "customer_id", "CustomerID", "uuid"])
def test_a_row_key_becomes_the_record_id(header):
    assert layout(crowd(40).rename({"id": header})).id == header


@pytest.mark.parametrize("header", ["ssn", "national_id", "passport_number", "tax_id"])
def test_an_issued_number_is_evidence_even_if_unique(header):
    people = crowd(40).drop("id").with_columns(pl.Series(header, [f"9{n * 7919:08}" for n in range(40)]))
    assert kinds(people).get(header) == "identifier"


@pytest.mark.parametrize("header", ["title", "name", "Product Name", "description", "Bezeichnung", "x"])
def test_product_titles_are_not_people(header):
    model = onefold.resolve(shops()["left"].rename({"title": header})).model
    assert not model.people
    assert [reading.kind for reading in model.layouts[0].readings] == ["title"]


def test_a_title_of_address_does_not_make_people_into_things():
    people = crowd(300).with_columns(Title=cycled(["Mr", "Mrs", "Dr", "Ms"], 300))
    result = onefold.resolve(people)
    assert result.model.people
    assert accuracy(result)["f1"] > 0.95
