"""All that `shopbid explain` says of an item or a campaign, as text and as JSON."""

from dataclasses import dataclass, field
from typing import Any

from shopbid.config.models import Config
from shopbid.reporting.bid_explanation import BidExplanation, fit_words
from shopbid.reporting.click_fit import fit_clicks
from shopbid.reporting.evidence import Inquiry
from shopbid.reporting.explanation import Explanation, Sections, as_text
from shopbid.reporting.finding import campaign_names, find_campaigns, find_item
from shopbid.reporting.move_reasons import move_reasons
from shopbid.reporting.target_explanation import TargetExplanation
from shopbid.reporting.target_moves import last_target_moves
from shopbid.reporting.tier_explanation import TierExplanation

_NO_BID = {"placement": "", "push": "unchanged", "plan": {}, "history": [], "explanation": {}}


@dataclass
class Answer:
    texts: list[str] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)

    def add(self, explanation: Explanation, further: Sections | None = None) -> dict[str, Any]:
        sections = explanation.sections() | (further or {})
        self.texts.append(as_text(explanation.heading(), sections))
        self.records.append(explanation.facts() | {"explanation": sections})
        return self.records[-1]


def explain_campaign(inquiry: Inquiry, name: str) -> Answer:
    store, run, answer = inquiry.store, inquiry.run, Answer()
    found = find_campaigns(store, run, name)
    moves = last_target_moves(store, run, store.runs.recent(), set(found))
    for key, newest_name in found.items():
        answer.add(TargetExplanation(inquiry.target(key, newest_name), inquiry.notices(key), moves.get(key)))
    return answer


def explain_item(inquiry: Inquiry, config: Config, item: str, placement: str | None, *, fit: bool) -> Answer:
    """A record for each placement, each with the item's `tier`. An item without any has one, with an empty plan."""
    store, run, answer = inquiry.store, inquiry.run, Answer()
    products, items = find_item(store, run, item, placement)
    for evidence in inquiry.bids(products):
        moved = {evidence.number: evidence.plan} if evidence.plan and evidence.push != "unchanged" else {}
        why = move_reasons(store, run, moved).get(evidence.number, "")
        explanation = BidExplanation(evidence, config.mip, detailed=fit, why_moved=why)
        if fit:
            fitted = fit_clicks(store, evidence.number, run.day, config.history_days)
            record = answer.add(
                explanation, {"Its own click curve, fitted by statsmodels": fit_words(fitted)}
            )
            record["click_fit"] = fitted and vars(fitted)
        else:
            answer.add(explanation)
    records, tier = list(answer.records), None
    for evidence in inquiry.tiers(items):
        labels = [*campaign_names(store, run).stack(), *(config.tiers.campaigns if config.tiers else ())]
        tier = answer.add(TierExplanation(evidence, labels))
        records = records or [tier | _NO_BID]
    # Reports may name an item in a placement that never had a plan or a bid, and of which there is nothing to say.
    told = zip(answer.texts, answer.records, strict=True)
    texts = [text for text, record in told if record["plan"] or record["history"]] or answer.texts
    return Answer(texts, [record | {"tier": tier} for record in records])
