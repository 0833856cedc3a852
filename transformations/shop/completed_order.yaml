kind: activity
description: An order was paid. One that is cancelled within three days goes again.
tags: [shop]
delete_recent_days: 3
sql: |
  select order_id as activity_id, ordered_at as ts, email as customer,
         total as revenue_impact, coupon as feature_coupon
  from shop_orders
