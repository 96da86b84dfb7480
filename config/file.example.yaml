# shopbid's config. The daemon picks up edits by itself; `shopbid check` tests them first.

## dry-run stores plans, live also pushes them, paused only collects reports.
mode: dry-run

## The store's folder. Relative paths start at this file's folder.
# state_dir: state

## Where reports come from and bids go.
adapter:
  name: file
  ## A folder of product and campaign reports segmented by day, or one product report.
  reports: reports
  ## A Merchant Center feed, or a Shopify or WooCommerce export. For several, write a list, or give each
  ## its feed label or country, as in {NL: nl.tsv, DE: de.tsv}.
  catalog: feed.tsv
  ## What one unit of another currency is worth in the account's, for a feed that is priced in it. Unset
  ## by default.
  # exchange_rates: {GBP: 1.17}
  ## The folder for bids.csv, the Editor import files and the tier labels.
  # output: out
  ## Your Google Ads Editor export: it gives the live bids and targets, and the paths of the bids. Unset
  ## by default.
  # editor_export: editor-export.csv
  ## The campaigns of that export whose product groups may be split, to give products their own bid.
  ## Unset by default.
  # split_campaigns: [Shopping]
  ## The names or ids of the campaigns whose target ROAS shopbid may set. Unset by default.
  # target_campaigns: [Performance Max]
  ## Write the tier labels through the Merchant API, besides the file. Keys: account_id, data_source,
  ## credentials, timeout_seconds.
  # merchant_center: {account_id: 123456789, credentials: merchant-center.json, data_source: 10123456789}
  ## Your own headers for columns of the reports or the catalogue. Unset by default.
  # columns: {conversion_value: Turnover}
  ## How to read a date like 02/03/2026 in a file that does not settle it. Unset by default.
  # date_order: day-first
  ## Read costs that look like micros as micros, where their header does not say so.
  # cost_in_micros: false
  ## How to make an item id out of the catalogue's columns, each named in braces. Unset by default.
  # catalog_id: 'shopify_NL_{ID}_{Variant ID}'

## Needed only where the adapter does not know these.
account:
  ## The account's currency. Unset by default.
  # currency: EUR
  ## The zone of the account's days; UTC if unknown. Unset by default.
  # timezone: Europe/Amsterdam
  ## The share of a day's conversions shown after 1, 2, ... days, and all of them after that. It replaces
  ## the platform's curve and the learned one. Unset by default.
  # conversion_lag: [0.7, 0.8, 0.9, 1]

## What a sale earns.
economics:
  ## Profit as a share of the regular price net of VAT, for products without a margin or cost.
  margin: 0.25
  ## VAT included in listed prices. Required once products have costs; 0 if there is none.
  vat_rate: 0.21
  ## The share of sales that is returned and earns nothing.
  # return_rate: 0
  ## Shipping and payment, net of VAT: paid once for each order, returned or not.
  # order_cost: 0
  ## The share of the attributed sales that would not have happened without the ads.
  # incrementality: 1
  ## What the tag sends: revenue as listed, net-revenue without VAT, profit, or a value to ignore.
  ## Without it, values count as revenue for as long as they agree with the prices. Unset by default.
  # conversion_value: revenue
  ## A sheet of item_id with margin or cost_of_goods, laid over the catalogue. Unset by default.
  # sheet: margins.csv
  ## Whether the reports' cart data, where there is any, corrects the margins.
  # cart_data: true

## Bounds on every plan; null lifts one.
limits:
  ## The lowest bid. Unset by default.
  # min_bid: 0.02
  ## The highest bid. Unset by default.
  # max_bid: 2.0
  ## The most a bid moves in a day.
  # max_step: 0.3
  ## How far raises may take forecast spend above the last 14 days' mean, or above recent spend that
  ## paid.
  # max_spend_rise: 0.5
  ## The most bids changed in a day. Unset by default.
  # max_changes: 2500
  ## Mean daily spend to stay within. Unset by default.
  # daily_budget: 300
  ## The most that the account spends in a calendar month. Unset by default.
  # monthly_budget: 6000
  ## Mean daily spend to stay within, by campaign name or id. Unset by default.
  # campaign_budgets: {Brand: 50}
  ## The account's lowest conversion value over cost; 5 is 500%. Unset by default.
  # min_roas: 500%
  ## The most orders that the shop can handle. Keys: conversions, days.
  # capacity: {conversions: 450, days: 5}
  ## The plan is held when the newest report is older than this.
  # max_report_age_days: 3
  ## The plan is held when this share of recent spend is missing from the catalogue.
  # max_unmatched_spend: 0.1
  ## Bids wait for approval when profit per sale moves this much across the shop.
  # max_shop_profit_jump: 0.4
  ## A product's bid waits when its profit per sale moves by this factor.
  # max_product_profit_factor: 3
  ## How long suspect conversions are left out. Broken ones stay out until approved.
  # tracking_shift_days: 14
  ## How long a bid, target or label that a person edited is left alone.
  # edit_days: 7
  ## The most a target ROAS moves at once.
  # max_target_step: 0.3
  ## The fewest days between two steps of a target.
  # target_days: 7
  ## The most a target falls on a day between steps, while monthly_budget binds.
  # max_target_trim: 0.08
  ## No target is set below this multiple of the campaign's break-even ROAS.
  # min_target_factor: 1

## A control group.
holdout:
  ## The share of items that keep your own bids, to measure the lift against.
  # share: 0

## How target bids are chosen.
strategy:
  name: pooled
  ## How long what is learned stays useful. Longer probes more; 0 never.
  # horizon_days: 60
  ## A bid within this share of its target is left as it is.
  # min_change: 0.04

## When the daemon works.
schedule:
  ## When the daily cycle runs, in the account's time zone.
  # at: "05:00"
  ## The wait before a failed or stale day is retried.
  # retry_minutes: 60

## Settings for some products; later rules win. Keys: min_bid, max_bid, match, margin, vat_rate,
## return_rate, order_cost, incrementality, pinned_bid, excluded, boost, start, end.
# overrides:
#   - {match: {brand: acme}, min_bid: 0.02, max_bid: 2.0, margin: 0.4, boost: 20%}

## Days to learn nothing from. Keys: start, end, match.
# ignore:
#   - {start: '2026-11-27', end: '2026-11-30'}

## Days on which more clicks will convert. Keys: start, end, match, uplift.
# promotions:
#   - {start: '2026-11-27', end: '2026-11-30', uplift: 0.5}

## Target-ROAS campaigns between which items may move. Keys: label, campaigns, min_conversions.
# tiers: {label: custom_label_4, campaigns: [Core, High margin, Low margin]}

## When a product has enough data of its own.
mip:
  ## The level of the conversion rate's interval.
  # confidence: 0.95
  ## The interval must end below this times the rate.
  # upper_factor: 2
  ## It must start above this times the rate.
  # lower_factor: 0.5
  ## The click slope's p-value must be below this.
  # significance: 0.05

## How many past days a plan learns from.
# history_days: 365

## Fixes every random choice.
# seed: 0

## How many days' plans are kept for `explain`; null keeps them all.
# keep_plans_days: 30

## For Prometheus.
metrics:
  ## The address of /metrics and /healthz.
  # host: 127.0.0.1
  ## Their port.
  # port: 9464

## Messages to the receivers in SHOPBID_NOTIFY_URLS.
notifications:
  ## Stands in each message's subject. Unset by default.
  # shop_name: Acme Outdoor
  ## The days between reminders of a problem; null sends none.
  # reminder_days: 3
  ## The day on which a summary is sent. Unset by default.
  # weekly_summary: monday
