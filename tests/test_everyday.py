"""Small files of the kinds that people bring, each with a look-alike that must stay apart."""

import io

import polars as pl
import pytest

import onefold

FILES = {
    "sizes with their own barcodes": (
        """id,Barcode,Product,Price
1,5012345678900,Harbour Crew Neck Tee Navy S,19.00
2,5012345678917,Harbour Crew Neck Tee Navy M,19.00
3,5012345678917,HARBOUR crew neck tee - navy - M,18.50
4,5012345678924,Harbour Crew Neck Tee Navy L,19.00""",
        [["2", "3"]],
    ),
    "a size in its own column": (
        """id,Product,Size
1,Harbour Crew Neck Tee,S
2,Harbour Crew Neck Tee,M
3,Harbour crew-neck tee,Medium""",
        [["2", "3"]],
    ),
    "twins numbered in turn": (
        """id,MRN,Patient Name,DOB,Next of Kin,NOK Phone
1,007731,"Varga, Emma",2015-06-01,Karin Varga,508-555-0110
2,007732,"Varga, Ella",2015-06-01,Karin Varga,508-555-0110
3,004512,"Osei, Grace",1961-03-04,Daniel Osei,617-555-0131
4,004512,Grace Osei,4 March 1961,Ruth Bell,617-555-0187""",
        [["3", "4"]],
    ),
    "addresses alone": (
        """id,Address,Zip
1,12 Oak Street Apt 1,02118
2,12 Oak St #1,2118
3,12 Oak Street Apt 2,02118
4,14 Oak Street,02118
5,500 North Main Street,45402
6,500 N Main St,45402-1234
7,500 S Main St,45402""",
        [["1", "2"], ["5", "6"]],
    ),
    "someone else's name beside the customer's": (
        """id,First Name,Last Name,Email,Contact Owner
1,Alice,Moreno,alice@example.com,Sam Kerr
2,Alice,Moreno,alice@example.com,Jo Park
3,Frank,Ito,frank@example.org,Sam Kerr""",
        [["1", "2"]],
    ),
}


def resolve(name):
    return onefold.resolve(pl.read_csv(io.StringIO(FILES[name][0]), infer_schema=False))


@pytest.mark.parametrize("name", FILES)
def test_only_the_duplicates_merge(name):
    groups = resolve(name).bridge.group_by("entity_id").agg("record_id")["record_id"].to_list()
    assert sorted(sorted(group) for group in groups if len(group) > 1) == FILES[name][1]


def test_a_next_of_kin_keeps_their_own_phone():
    merged = resolve("twins numbered in turn").master.filter(records=2)
    assert merged.select("Next of Kin", "NOK Phone").row(0) in [
        ("Daniel Osei", "617-555-0131"),
        ("Ruth Bell", "617-555-0187"),
    ]
