kind: activity
description: An account was opened.
tags: [shop]
update: insert_missing
sql: |
  select email as activity_id, created_at as ts, email as customer
  from shop_accounts
