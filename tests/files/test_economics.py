"""Cart data in downloaded reports, and each product's feed label."""

import pytest

from shopbid.contracts.columns import CART_COLUMNS
from tests.files.shop import HEADER, TODAY

WEB = HEADER.strip() + ",Revenue,Cost of goods sold,Gross profit\n"
ROWS = '2026-03-01,A,9,3,1.50,1,"1,210.00","1,200.00",900.50,-0.50\n2026-03-01,B,9,3,1.50,0,0,--,--,--\n'


@pytest.mark.parametrize(
    "report",
    [
        WEB + ROWS,
        "Tag;Artikel-ID;Klicks;Kosten;Conversions;Conv.-Wert;Umsatz;Selbstkosten;Bruttogewinn\n"
        "2026-03-01;A;3;1,50;1;1.210,00;1.200;900,50;-0,50\n2026-03-01;B;3;1,50;0;0;;;\n",
        HEADER.strip()
        + ",metrics.revenue_micros,metrics.cost_of_goods_sold_micros,metrics.gross_profit_micros\n"
        "2026-03-01,A,9,3,1.50,1,1210,1200000000,900500000,-500000\n2026-03-01,B,9,3,1.50,0,0,0,0,0\n",
    ],
)
def test_cart_data_is_read_beside_the_conversion_value(shop, report):
    rows = shop.reports(report).rows
    assert rows[["conversion_value", *CART_COLUMNS]].to_numpy().tolist() == [
        [1210, 1200, 900.5, -0.5],
        [0] * 4,
    ]


@pytest.mark.parametrize(
    "report", [WEB + ROWS.replace("900.50", "much"), WEB.replace("Cost of goods sold", "Other") + ROWS]
)
def test_unusable_cart_data_is_left_out_and_the_report_is_kept(shop, report):
    rows = shop.reports(report).rows
    assert rows["conversion_value"].tolist() == [1210, 0]
    assert "cart_gross_profit" not in rows
    assert "gross profit in report.csv is left out" in shop.findings()


def test_a_product_has_the_label_of_its_feed(shop):
    shop.write("nl", "id,price\nA,10\n")
    shop.write("de", "id,price\nB,10\n")
    assert shop.catalog(catalog={"NL": "nl", "DE": "de"})["feed_label"].to_dict() == {"A": "nl", "B": "de"}
    assert shop.catalog("id,price,feed_label\nA,10,BE\n")["feed_label"].tolist() == ["BE"]


def test_a_product_has_the_label_of_its_campaign(shop):
    shop.write("feed", "id,price\nA,10\n")
    export = "Campaign,Feed label,Bid Strategy Type,Ad Group,Product Group,Product Group Type,Max CPC\n"
    for label in ("NL", "DE"):
        export += f"Shop {label},{label},Manual CPC,,,,\nShop {label},,,All,* / Item ID='a',Biddable,0.30\n"
    shop.write("export.csv", export)
    catalog = shop.adapter(editor_export="export.csv").catalog(TODAY)
    assert catalog.set_index("campaign")["feed_label"].to_dict() == {"Shop NL": "nl", "Shop DE": "de"}
    export += "Max,BE,Maximize conversion value,,,,\n"
    shop.write("export.csv", export)
    campaigns = shop.adapter(editor_export="export.csv", target_campaigns=["Max"]).campaigns(TODAY)
    assert campaigns.set_index("campaign")["feed_label"]["Max"] == "be"
