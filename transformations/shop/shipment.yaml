kind: enrichment
description: How an order was shipped, which the view completed_order_enriched adds to it.
tags: [shop]
enriches: [completed_order]
sql: |
  select order_id as enriched_activity_id, shipped_at as enriched_ts, carrier
  from shop_orders
  where shipped_at is not null
