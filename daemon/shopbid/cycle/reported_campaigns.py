"""The bid side by the reports' campaigns, for advice where the catalogue names none."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shopbid.config.models import Config
from shopbid.contracts.arrays import Ints
from shopbid.contracts.columns import CAMPAIGN_COLUMNS
from shopbid.cycle.history import history_by_campaign
from shopbid.cycle.plan import side_inputs
from shopbid.cycle.reconcile import Reconciled
from shopbid.cycle.steered.roster import Roster
from shopbid.planning.inputs import PlanInputs
from shopbid.store.store import Store

UNNAMED = "(unnamed)"


@dataclass(frozen=True, eq=False)
class ReportedCampaigns:
    campaigns: pd.DataFrame
    """`key`, and the name as `campaign`."""
    inputs: PlanInputs | None
    """With a row for each day, product and campaign. None where there is one campaign, and the bids' own serve."""
    row_campaign: Ints


def reported_campaigns(
    store: Store, config: Config, reconciled: Reconciled, inputs: PlanInputs, roster: Roster
) -> ReportedCampaigns | None:
    """`roster` knows the names that go with the reports' ids, and gets their campaigns."""
    pull, table = reconciled.pull, inputs.products.table
    # Without placements, files give an item one campaign though several may serve it.
    exact = not inputs.offline or (table["placement"] != "").any()
    if (exact and any(name in table for name in CAMPAIGN_COLUMNS)) or not any(pull.campaigns):
        return None
    used = {pull.campaigns[code] for rows in pull.days.values() for code in pd.unique(rows["campaign"])}
    by_campaign = None
    if len(used) == 1:
        roster.enrol_coded(np.zeros(1, np.intp), list(used))
        row_campaign: Ints = np.broadcast_to(np.intp(0), len(inputs.history.rows.day))
    else:
        count = len(reconciled.bids.registry)
        history, row_campaign, unmatched_cost = history_by_campaign(
            store, config, reconciled, count, roster.enrol_coded
        )
        by_campaign = replace(
            side_inputs(store, reconciled, history, unmatched_cost), live_micros=inputs.live_micros
        )
    if not any(roster.keys):
        return None
    campaigns = pd.DataFrame({"key": roster.keys, "campaign": [name or UNNAMED for name in roster.names]})
    return ReportedCampaigns(campaigns, by_campaign, row_campaign)
