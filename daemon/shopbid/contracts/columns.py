"""The column names of the frames that adapters and `recommend` exchange."""

KEY_COLUMNS = ("item_id", "placement")
METRIC_COLUMNS = ("impressions", "clicks", "cost", "conversions", "conversion_value")
REPORT_COLUMNS = ("date", "item_id", *METRIC_COLUMNS)
SHARE_COLUMNS = ("impression_share", "click_share")
CART_COLUMNS = ("cart_revenue", "cart_cost_of_goods", "cart_gross_profit")

CATEGORY_COLUMNS = tuple(f"category_{level}" for level in range(1, 6))
PRODUCT_TYPE_COLUMNS = tuple(f"product_type_{level}" for level in range(1, 6))
CUSTOM_LABEL_COLUMNS = tuple(f"custom_label_{index}" for index in range(5))
ATTRIBUTE_COLUMNS = ("brand", *CATEGORY_COLUMNS, *PRODUCT_TYPE_COLUMNS, *CUSTOM_LABEL_COLUMNS)

CAMPAIGN_COLUMNS = ("campaign", "campaign_id")
TEXT_COLUMNS = (*KEY_COLUMNS, *CAMPAIGN_COLUMNS, "title", "item_group_id", "feed_label", *ATTRIBUTE_COLUMNS)
ECONOMIC_COLUMNS = ("price", "regular_price", "margin", "cost_of_goods")
