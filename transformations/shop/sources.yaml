kind: source
name: shop_accounts
description: One row for each account of the shop.
files: transformations/shop/data/accounts.csv
columns:
  email: text
  country: text
  created_at: timestamp
---
kind: source
name: shop_page_views
description: The web log. A view has an email only when the visitor was signed in.
files: transformations/shop/data/page_views.csv
columns:
  view_id: bigint
  viewed_at: timestamp
  cookie: text
  email: text
  path: text
  channel: text
---
kind: source
name: shop_orders
description: Paid orders.
files: transformations/shop/data/orders.csv
columns:
  order_id: bigint
  ordered_at: timestamp
  email: text
  total: decimal(12,2)
  coupon: text
  carrier: text
  shipped_at: timestamp
