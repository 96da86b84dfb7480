"""Conversions that no sound shop has, whatever its past. They need no break to be found."""

import numpy as np

from shopbid.config.models import Economics
from shopbid.contracts.arrays import Bools, ratio
from shopbid.contracts.record import History, Products
from shopbid.planning.earnings import regular_shares
from shopbid.planning.holds.measures import Sales
from shopbid.runs import Hold, HoldKind

# Nobody goes on paying for ads that earn back less than this share, or for so many clicks that sell nothing.
_LEAST_RETURN, _MOST_CLICKS_WITHOUT_SALE = 0.2, 1000
# A margin as thin as this is often a slip of the decimal point, so a smaller loss is enough to ask.
_THIN_MARGIN, _LEAST_RETURN_AT_THIN_MARGIN = 0.05, 0.5
_FEWEST_REPEATED, _REPEATED_SHARE = 8, 0.6
# A typical order over the clicked price. The lower end is nearer the margin than 1, within these bounds.
_LARGEST_BASKET, _SMALLEST_BASKETS = 5, (0.4, 0.7)
# Profit before ads over their cost: what merchants live with.
_USUAL_RETURNS = (0.6, 6)
_FIXED_VALUE_SHARE = 0.25


class Plausibility:
    def __init__(
        self,
        history: History,
        products: Products,
        sales: Sales,
        economics: Economics,
        accepted: frozenset[HoldKind],
    ) -> None:
        self._sales, self._economics, self._accepted = sales, economics, accepted
        rows, profit = history.rows, products.regular_goods_profit
        counted = rows.trusted & (profit > 0)[rows.product]
        clicks = rows.clicks * counted
        # The last is what the clicks would have earned, had each sold its product.
        daily = (clicks, rows.cost * counted, clicks * np.fmax(profit, 0)[rows.product])
        self._daily = np.array([history.per_day(each) * history.maturity for each in daily])
        shares = regular_shares(products)[rows.product[sales.rows]]
        self._margin = float(np.median(shares)) if len(shares) else 0.0

    def fault(self, days: Bools) -> Hold | None:
        """What is wrong with these days taken together, beyond chance, and not approved."""
        return next(
            (fault for fault in self._faults(days, allowance=1) if fault.kind not in self._accepted), None
        )

    def is_faulty(self, days: Bools) -> bool:
        """Beyond chance, whether approved or not."""
        return bool(self._faults(days, allowance=1))

    def looks_sound(self, days: Bools) -> bool:
        """Without the benefit of the doubt, which a few days would always get."""
        return not self._faults(days, allowance=0)

    def pays_only_since(self, before: Bools, since: Bools, factor: float) -> bool:
        """Whether what the merchant pays for clicks made no sense before, and does with `factor` times the sales.

        No factor lifts days without any sale, so the later days may also speak for themselves.
        """
        earned, (low, high) = self._return(before), _USUAL_RETURNS
        return earned < low and any(low < later < high for later in (factor * earned, self._return(since)))

    def _return(self, days: Bools) -> float:
        sales, _, break_even = self._totals(days)
        return float(ratio(_in_listed_sales(sales), break_even))

    def _totals(self, days: Bools) -> tuple[Sales, float, float]:
        """The sales, the clicks, and how many sales of the clicked products would have paid for those."""
        sales = Sales._make(np.compress(days[self._sales.day], each) for each in self._sales)
        clicks, cost, listed_profit = self._daily @ days
        return sales, clicks, float(ratio(cost * clicks, listed_profit, 0))

    def _faults(self, days: Bools, allowance: int) -> list[Hold]:
        """`allowance` is 1 to allow for chance, or 0."""
        sales, clicks, break_even = self._totals(days)
        faults = (
            self._values(sales, break_even, allowance),
            _repeated(sales, allowance),
            _missing(sales, clicks, break_even, self._margin, allowance),
        )
        return [fault for fault in faults if fault]

    def _values(self, sales: Sales, break_even: float, allowance: int) -> Hold | None:
        baskets = sales.value_over_price[~np.isnan(sales.value_over_price)]
        if self._economics.conversion_value or not len(baskets):
            return None
        basket, chance = float(np.median(baskets)), np.exp(2 * allowance / np.sqrt(len(baskets)))
        smallest = np.clip(np.sqrt(max(self._margin, 0)), *_SMALLEST_BASKETS)
        if smallest / chance < basket < _LARGEST_BASKET * chance or _spend_vouches_for(sales, break_even):
            return None
        return Hold(
            HoldKind.VALUE_MISMATCH,
            f"a typical conversion is worth {basket:,.3g} times the clicked product's price; let only purchases "
            "count as conversions, with values in the account's currency, check the feed's prices, and say what "
            "the tag sends in economics.conversion_value (revenue, net-revenue, profit or ignore)",
            "high" if basket > 1 else "low",
        )


def _in_listed_sales(sales: Sales) -> float:
    """The values, counted in sales of the clicked products."""
    return float(sales.conversions @ np.nan_to_num(sales.value_over_price, nan=1))


def _spend_vouches_for(sales: Sales, break_even: float) -> bool:
    """Whether what the merchant pays for clicks makes sense by the values, and makes none by the prices."""
    by_values, by_prices = ratio(np.array([_in_listed_sales(sales), sales.conversions.sum()]), break_even)
    fixed = np.unique(sales.value.round(2), return_counts=True)[1].max() > _FIXED_VALUE_SHARE * len(
        sales.value
    )
    low, high = _USUAL_RETURNS
    return low < by_values < high and not low < by_prices < high and not fixed


def _repeated(sales: Sales, allowance: int) -> Hold | None:
    quiet = sales.conversions[sales.quiet]
    repeated = int((quiet > 1.5).sum())
    if repeated < max(_FEWEST_REPEATED * allowance, 1, _REPEATED_SHARE * len(quiet)):
        return None
    return Hold(
        HoldKind.SALES_REPEATED,
        f"{repeated / len(quiet):.0%} of the conversions on rarely clicked products come in twos or more, so orders "
        "seem to be counted twice; let one purchase action count, once per order, or run `shopbid approve`",
        "shop",
    )


def _missing(sales: Sales, clicks: float, break_even: float, margin: float, allowance: int) -> Hold | None:
    count = sales.conversions.sum()
    most = np.maximum(count + allowance * (2 * np.sqrt(count) + 1), _in_listed_sales(sales))
    least_return = _LEAST_RETURN_AT_THIN_MARGIN if 0 < margin < _THIN_MARGIN else _LEAST_RETURN
    if most > least_return * break_even and (count or clicks < _MOST_CLICKS_WITHOUT_SALE):
        return None
    return Hold(
        HoldKind.SALES_MISSING,
        f"{clicks:,.0f} clicks brought {count:,.0f} conversions, and it takes {break_even:,.0f} to pay for them; "
        "check that purchases are tracked and the margins are right, or run `shopbid approve`",
        "few" if count else "none",
    )
