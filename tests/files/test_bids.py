"""Bids in and out, with and without an Editor export."""

import csv
import io
from datetime import date

import pandas as pd
import pytest

from shopbid.contracts.adapter import PushStatus
from shopbid.contracts.keys import identities
from shopbid.errors import InputError
from shopbid_adapters.editor.export import read_export
from shopbid_adapters.files import bid_lever
from tests.files.shop import HEADER, TODAY

AWKWARD_IDS = [
    "=1+1",
    "-5",
    "+a",
    "@home",
    "'=b",
    "0017",
    "17",
    "90.750",
    "90.75",
    'a,"b"',
    "a/b's",
    "total",
    "é",
]
EXPORT = {"editor_export": "export.csv"}
PLACE = "Shop > All"
COPY = "state/adapter/cache/bids.parquet"


def export(bids, more=""):
    leaves = "".join(
        f"Shop|All|{bid}|* / Brand='x' / Item ID='{item}'|Biddable||\n" for item, bid in bids.items()
    )
    return (
        (
            "Campaign|Ad Group|Max CPC|Product Group|Product Group Type|Bid Strategy Type|Campaign Status\n"
            "Shop|||||Manual CPC|Enabled\nShop|All|0.15||||\nShop|All||* /|Subdivision||\n"
            f"Shop|All||* / Brand='x' /|Subdivision||\n{leaves}Shop|All|0.10|* / Brand=*|Biddable||\n"
            f"Shop|All||* / Brand='x' / Item ID=*|Excluded||\n{more}"
        )
        .replace("|", "\t")
        .encode("utf-16")
    )


def live(shop, **settings):
    bids = shop.adapter(**settings).live_bids(TODAY)
    if (copy := shop.folder / COPY).exists():
        aside = copy.rename(shop.folder / "aside")
        pd.testing.assert_frame_equal(bids, shop.adapter(**settings).live_bids(TODAY))
        aside.rename(copy)
    return (bids[bids["placement"] != ""] if settings else bids).set_index("item_id")


def push(shop, bids, day=TODAY, expected=None, **settings):
    before = live(shop, **settings)["bid_micros"].to_dict() if expected is None else expected
    changes = pd.DataFrame(
        {"item_id": list(bids), "placement": PLACE if settings else "", "bid_micros": bids.values()}
    )
    changes["expected_micros"] = [before.get(item, 0) for item in bids]
    return {batch.status: list(batch.rows) for batch in shop.adapter(**settings).push(day, changes)}


def table(shop, name):
    is_import = name == "editor-import.csv"
    text = (shop.folder / "out" / name).read_text("utf-16" if is_import else "utf-8-sig")
    return list(csv.reader(io.StringIO(text), delimiter="\t" if is_import else ","))


def test_bids_csv_holds_every_bid_in_force_exactly(shop):
    assert push(shop, {"b": 2_010_000, "A": 5_000, "c": 300_000}) == {PushStatus.APPLIED: [0, 1, 2]}
    push(shop, {"d": 12_000_000, "c": 0})
    assert table(shop, "bids.csv") == [["item_id", "bid"], ["A", "0.005"], ["b", "2.01"], ["d", "12.00"]]
    assert live(shop)["bid_micros"].to_dict() == {"A": 5_000, "b": 2_010_000, "d": 12_000_000}


def test_a_persons_edit_of_bids_csv_is_seen_and_not_overwritten(shop):
    shop.write("out/bids.csv", "item_id;bid\r\na;2,01\r\nb;0,30\r\nTotal;2,31\r\n")
    assert live(shop)["bid_micros"].to_dict() == {"a": 2_010_000, "b": 300_000}
    outcome = push(shop, {"a": 500_000, "b": 400_000}, expected={"a": 450_000, "b": 300_000})
    assert outcome == {PushStatus.DEFERRED: [0], PushStatus.APPLIED: [1]}
    assert table(shop, "bids.csv")[1:] == [["a", "2.01"], ["b", "0.40"]]


def test_the_copy_of_bids_csv_counts_neither_after_an_edit_nor_when_damaged(shop):
    push(shop, {"a": 200_000, "b": 300_000})
    sound = (shop.folder / COPY).read_bytes()
    for damaged in (b"", sound[:-9], sound.replace((200_000).to_bytes(8, "little"), bytes(8), 1)):
        shop.write(COPY, damaged)
        assert live(shop)["bid_micros"].to_dict() == {"a": 200_000, "b": 300_000}
    shop.write(COPY, sound)
    shop.write("out/bids.csv", "item_id,bid\na,0.25\nb,0.30\n")
    assert live(shop)["bid_micros"].to_dict() == {"a": 250_000, "b": 300_000}


@pytest.mark.parametrize("row", ["a,0.2\nA,0.3", "a,-1", "a,high", "8.7E+12,0.2"])
def test_a_damaged_bids_csv_is_refused(shop, row):
    shop.write("out/bids.csv", f"item_id,bid\n{row}\n")
    with pytest.raises(InputError, match=r"bids\.csv, row"):
        live(shop)


@pytest.mark.parametrize("settings", [{}, EXPORT])
def test_awkward_ids_round_trip_and_never_become_formulas(shop, settings):
    shop.write("feed", "id\tprice\n" + "".join(f"{item}\t5.00\n" for item in AWKWARD_IDS))
    shop.write("export.csv", export(dict.fromkeys(AWKWARD_IDS, "0.10")), "2026-03-01")
    bids = {item: 200_000 + 10_000 * number for number, item in enumerate(AWKWARD_IDS)}
    assert list(push(shop, bids, **settings)) == [PushStatus.APPLIED]
    assert live(shop, **settings)["bid_micros"].to_dict() == bids
    for path in (shop.folder / "out").iterdir():
        assert not [cell for row in table(shop, path.name) for cell in row if cell.startswith(tuple("=+-@"))]
    if settings:
        written, _ = read_export(shop.folder / "out" / "editor-import.csv", None)
        assert dict(zip(written["item_id"], written["bid_micros"], strict=True)) == bids


def test_live_bids_come_from_the_export(shop):
    shop.write("feed", "id,price\n" + "".join(f"{item},5\n" for item in "Abcdefg"))
    others = (
        "Shop|All||* / Brand='x' / Item ID='c'|Excluded||\nSmart|||||Target ROAS|\n"
        "Smart|All|0.01|* / Item ID='d'|Biddable||\nOld|All|0.30|* / Item ID='e'|Biddable||Paused\n"
        "Shop|All|0.30|* / Brand='x' / Item ID='f'|Biddable||\nShop|All|0.40|* / Brand='y' / Item ID='f'|Biddable||\n"
    )
    shop.write("export.csv", export({"a": "2.01", "b": ""}, others))
    assert live(shop, **EXPORT)[["bid_micros", "own", "blocked"]].T.to_dict("list") == {
        "A": [2_010_000, True, ""],
        "b": [150_000, False, ""],
        "c": [0, False, "excluded"],
        "d": [10_000, True, "not-manual-cpc"],
        "e": [300_000, True, ""],
        "f": [300_000, True, "several-groups"],
    }
    assert not shop.catalog(**EXPORT).loc["e", "eligible"]
    assert shop.adapter(**EXPORT).live_bids(TODAY).iloc[-1].tolist()[:5] == [
        "g",
        "",
        100_000,
        False,
        "no-own-leaf",
    ]
    assert push(shop, {"c": 200_000, "g": 200_000}, **EXPORT) == {PushStatus.REJECTED: [0, 1]}
    assert "no product group of their own: 1" in shop.findings(**EXPORT)


def test_the_import_keeps_the_paths_and_holds_all_that_no_export_has_shown(shop):
    shop.write("export.csv", export({"a": "0.40", "b": "0.40", "c": "0.40"}), "2026-03-01")
    push(shop, {"a": 2_010_000}, **EXPORT)
    push(shop, {"b": 0}, date(2026, 3, 5), **EXPORT)
    assert table(shop, "editor-import.csv") == [
        ["Campaign", "Ad Group", "Product Group", "Product Group Type", "Max CPC"],
        ["Shop", "All", "* / Brand='x' / Item ID='a'", "Biddable", "2.01"],
        ["Shop", "All", "* / Brand='x' / Item ID='b'", "Biddable", "[]"],
    ]
    assert live(shop, **EXPORT)["bid_micros"].to_dict() == {"a": 2_010_000, "b": 150_000, "c": 400_000}


def test_a_newer_export_tells_uploaded_missed_and_edited_bids_apart(shop):
    items = ["uploaded", "missed", "second-missed", "edited"]
    shop.write("export.csv", export(dict.fromkeys(items, "0.40")), "2026-03-01")
    push(shop, dict.fromkeys(items, 500_000), date(2026, 3, 4), **EXPORT)
    push(shop, dict.fromkeys(items, 600_000), date(2026, 3, 5), **EXPORT)
    shop.write(
        "export.csv", export(dict(zip(items, ["0.60", "0.40", "0.50", "0.99"], strict=True))), "2026-03-06"
    )
    for _ in range(2):
        bids = live(shop, **EXPORT)
        assert list(bids["bid_micros"]) == [600_000, 400_000, 500_000, 990_000]
        assert list(bids["unchanged_since"].dt.day.fillna(0)) == [0, 4, 5, 0]
        shop.adapter(**EXPORT).publish(TODAY)
    assert table(shop, "editor-import.csv")[1:] == []
    assert "never uploaded: 2" in shop.findings(**EXPORT)


def test_an_export_made_before_a_push_says_nothing_of_it(shop):
    shop.write("export.csv", export({"a": "0.40"}), "2026-03-01")
    push(shop, {"a": 500_000}, **EXPORT)
    shop.write("export.csv", export({"a": "0.40"}), "2026-03-03")
    assert live(shop, **EXPORT)["bid_micros"].item() == 500_000
    shop.write("export.csv", export({"a": "0.40"}), "2026-03-05")
    assert live(shop, **EXPORT)["bid_micros"].item() == 400_000


def test_a_kill_between_the_writes_is_repaired_by_the_next_cycle(shop, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    shop.write("export.csv", export({"a": "0.40"}), "2026-03-01")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bid_lever, "write_import", killed)
        push(shop, {"a": 500_000}, **EXPORT)
    assert live(shop, read_only=True, **EXPORT)["bid_micros"].item() == 500_000
    before = shop.snapshot(".")
    live(shop, **EXPORT)
    assert shop.snapshot(".") == before
    assert not (shop.folder / "out").exists()
    shop.adapter(**EXPORT).publish(TODAY)
    assert table(shop, "editor-import.csv")[1][-1] == "0.50"
    assert ["a", "0.50", PLACE] in table(shop, "bids.csv")


@pytest.mark.parametrize("settings", [{}, EXPORT])
def test_nothing_is_published_before_the_first_push(shop, settings):
    shop.write("export.csv", export({"a": "0.40"}))
    shop.adapter(**settings).publish(TODAY)
    assert not (shop.folder / "out").exists()


@pytest.mark.parametrize("settings", [{}, EXPORT])
def test_live_bids_list_each_product_once_in_whole_micros(shop, settings):
    shop.write("feed", "id,price\na,5\nA,5\na\N{EM SPACE},5\nb,5\n")
    shop.write("out/bids.csv", "item_id,bid\na,0.40\nA,0.40\nb,\n")
    shop.write("export.csv", export({"a": "0.40", "A": "0.50"}))
    bids = shop.adapter(**settings).live_bids(TODAY)
    assert set(bids) <= {"item_id", "placement", "bid_micros", "own", "blocked", "unchanged_since", "ours"}
    assert pd.Index(identities(bids)).is_unique
    assert bids["bid_micros"].dtype == "int64"


def test_campaigns_are_summed_unless_the_export_places_them(shop):
    shop.write("feed", "id,price\na,5\nb,5\n")
    shop.write("export.csv", export({"a": "0.40"}, "BE|All|0.30|* / Item ID='a'|Biddable||\nOther||||||\n"))
    sources = [("a", "Shop"), ("a", "BE"), ("a", "Other"), ("a", "Gone"), ("b", "Shop")]
    rows = [
        f"{campaign},2026-03-02,{item},10,{2**n},0.50,0,0\n" for n, (item, campaign) in enumerate(sources)
    ]
    assert [(row[1], row[3]) for row in shop.rows("Campaign," + HEADER + "".join(rows))] == [
        ("a", 15),
        ("b", 16),
    ]
    assert {row[1:3]: row[4] for row in shop.rows(**EXPORT)} == {
        ("a", PLACE): 1,
        ("a", "BE > All"): 2,
        ("a", ""): 4,
        ("a", "Gone"): 8,
        ("b", ""): 16,
    }
    products = shop.catalog(**EXPORT)["placement"].items()
    assert sorted(products) == [("a", ""), ("a", "BE > All"), ("a", PLACE), ("b", "")]
    with pytest.raises(InputError, match="with the Campaign and Ad group columns"):
        shop.rows(HEADER + "2026-03-02,a,10,1,0.50,0,0\n", **EXPORT)
