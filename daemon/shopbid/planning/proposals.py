"""Ask the strategy, and refuse nonsense."""

from dataclasses import replace

import numpy as np

from shopbid.contracts.record import Record
from shopbid.contracts.strategy import Proposal, Strategy
from shopbid.errors import InputError, StrategyError, cause_of

_ABSURD_PRICES = 10
_ABSURD_UNITS = 1000


def checked_proposal(strategy: Strategy, record: Record) -> Proposal:
    """The proposal, with a full array in `target`, `reason`, `keep` and each figure."""
    products = record.products
    shape = (len(products),)
    try:
        # Its own table, so that sorting it in place cannot pair a bid with the wrong item.
        raw = strategy.propose(
            replace(record, products=replace(products, table=products.table.copy(deep=False)))
        )
        target = np.array(raw.target, dtype=float).reshape(shape)
        keep = np.full(shape, False if raw.keep is None else raw.keep, dtype=bool)
        keep |= np.isnan(products.sale_profit + products.price)
        proposal = Proposal(
            target=target,
            reason=np.full(shape, np.asarray(raw.reason, dtype=object)),
            keep=keep,
            figures={
                name: np.broadcast_to(np.asarray(values, float), shape)
                for name, values in raw.figures.items()
            },
            priority=None
            if raw.priority is None
            else np.nan_to_num(np.reshape(raw.priority, shape), posinf=0.0),
            forecast=raw.forecast,
        )
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise StrategyError(f"the strategy failed: {cause_of(error)}; no bid was changed") from error
    absurd = np.fmax(
        np.fmax(_ABSURD_PRICES * products.price, 2 * record.bids), _ABSURD_UNITS * record.billable_unit
    )
    wrong = ~keep & ~((target >= 0) & (target <= absurd))
    if wrong.any():
        first = int(np.argmax(wrong))
        raise StrategyError(
            f"the strategy proposed {wrong.sum()} bids that are negative, huge or not a number, such as "
            f"{target[first]:g} for {products.table['item_id'][first]!r}; no bid was changed"
        )
    return proposal
