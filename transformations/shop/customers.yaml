kind: customer
description: One row for each customer, with what they have bought.
tags: [shop]
sql: |
  select a.email as customer, a.country,
         count(s.activity_id) as orders,
         cast(coalesce(sum(s.revenue_impact), 0) as decimal(12,2)) as revenue
  from shop_accounts a
  left join activity_stream s on s.customer = a.email and s.activity = 'completed_order'
  group by a.email, a.country
