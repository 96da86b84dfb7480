from hypothesis import given, settings
from hypothesis import strategies as st

from shopbid_adapters.google_ads.columns import Batch, read_columns

COLUMNS = {
    "item": "segments.product_item_id",
    "clicks": "metrics.clicks",
    "value": "metrics.conversions_value",
    "status": "campaign.status",
    "reasons": "campaign.primary_status_reasons",
    "manager": "customer.manager",
}
UNSET = {"item": "", "clicks": 0, "value": 0.0, "status": "UNSPECIFIED", "reasons": [], "manager": False}
rows = st.fixed_dictionaries(
    {},
    optional={
        "item": st.text(max_size=3),
        "clicks": st.integers(-(2**62), 2**62),
        "value": st.floats(allow_nan=False),
        "status": st.sampled_from(["ENABLED", "PAUSED"]),
        "reasons": st.lists(st.sampled_from(["BUDGET_CONSTRAINED", "CAMPAIGN_PAUSED"]), max_size=2),
        "manager": st.booleans(),
    },
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(rows, max_size=4))
def test_values_stay_with_their_rows_whichever_fields_are_unset(rows):
    batch = Batch()
    for row in rows:
        messages = {}
        for column, value in row.items():
            parent, name = COLUMNS[column].split(".")
            messages.setdefault(parent, {})[name] = value
        batch.results.add(**messages)
    assert read_columns(COLUMNS, batch).to_pylist() == [UNSET | row for row in rows]
