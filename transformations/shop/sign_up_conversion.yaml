kind: dataset
description: For each sign-up, the visit that led to it and the orders that followed.
tags: [shop]
primary:
  activity: signed_up
  columns: {customer: customer, signed_up_at: ts}
append:
  - activity: viewed_page
    join: first_ever
    columns: {first_channel: feature_channel}
  - activity: completed_order
    join: first_after
    within: 7 days
    columns: {first_order_at: ts, first_carrier: carrier}
  - activity: completed_order
    join: aggregate_after
    columns: {orders: count(*), revenue: sum(revenue_impact)}
customer: {table: customers, columns: [country]}
