"""A campaign that runs out of budget must not be made to spend faster."""

import numpy as np

from shopbid.planning.limits.draft import Draft
from shopbid.planning.limits.raises import scaled_back, spend, unraised


def spare_limited_campaigns(draft: Draft) -> Draft:
    if (limited := draft.inputs.budget_limited) is None or not limited.any():
        return draft
    campaign = np.where(limited, draft.record.products.levels("campaign")[0] + 1, 0)
    ceilings = spend(draft, np.where(np.isnan(draft.start), unraised(draft), draft.start), campaign)
    ceilings[0] = np.inf
    return draft.moved("campaign_budget", scaled_back(draft, campaign, ceilings))
