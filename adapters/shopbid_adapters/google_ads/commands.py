"""The `release` command."""

from collections import Counter
from typing import TYPE_CHECKING

from shopbid.contracts.commands import DEFAULT_CONFIG, ConfigOption, YesOption, confirmed, print_table
from shopbid.errors import InputError, PlatformError

if TYPE_CHECKING:
    from shopbid.cycle.session import Session
    from shopbid_adapters.google_ads.account import AccountView

_STEP_HEADERS = {"collapse": "splits to collapse", "remove": "leaves to remove", "restore": "bids to restore"}
_REFUSALS_SHOWN = 3


def release(config: ConfigOption = DEFAULT_CONFIG, yes: YesOption = False) -> None:
    """Undo shopbid's Google Ads splits and bids, and pause bidding."""
    from shopbid.cli.operating import conclude
    from shopbid.config.loader import load_config
    from shopbid.cycle.outside import recorded_change
    from shopbid.cycle.session import open_session

    config_file = load_config(config)
    # In a session of its own, so that an unanswered question cannot keep the daemon locked out.
    with open_session(config_file) as session:
        rows = _preview(_view(session))
    if not rows:
        print("Nothing to release: no product group has a split or a bid of shopbid's.")
        return
    print_table(["ad group", *_STEP_HEADERS.values(), "operations"], rows)
    if not confirmed("Make these changes and pause bidding?", yes):
        return
    with open_session(config_file, writable=True) as session, recorded_change(session, "release") as run:
        if refusals := _view(session).release().run():
            raise PlatformError(f"some groups were not released: {'; '.join(refusals[:_REFUSALS_SHOWN])}")
    print("Bidding is paused until you run `shopbid resume`.")
    conclude(run)


def _view(session: Session) -> AccountView:
    from shopbid_adapters.google_ads.adapter import GoogleAdsAdapter

    if not isinstance(session.adapter, GoogleAdsAdapter):
        raise InputError("only the google-ads adapter splits groups; `shopbid rollback` restores bids")
    session.today()  # Refuses a state folder that belongs to another account.
    return session.adapter.view


def _preview(view: AccountView) -> list[list[object]]:
    rows: list[list[object]] = []
    for group_id, steps in view.release().preview().items():
        if steps:
            kinds = Counter[str](step.kind for step in steps)
            operations = sum(len(step.operations) for step in steps)
            name = view.ad_groups.get(group_id, group_id)
            rows.append([name, *(kinds[kind] for kind in _STEP_HEADERS), operations])
    return rows
