kind: test
name: early_views_go_to_the_customer
description: A view from before the sign-in belongs to whoever then signs in with that cookie.
node: viewed_page
now: 2024-06-01
given:
  shop_page_views:
    - {view_id: 1, viewed_at: "2024-05-01 10:00:00", cookie: k1, path: /}
    - {view_id: 2, viewed_at: "2024-05-01 10:05:00", cookie: k1, path: /account, email: ann@example.com}
    - {view_id: 3, viewed_at: "2024-05-02 09:00:00", cookie: k2, path: /}
expect:
  - {activity_id: "1", customer: ann@example.com, activity_occurrence: 1}
  - {activity_id: "2", customer: ann@example.com, activity_occurrence: 2}
  - {activity_id: "3", customer: null, activity_occurrence: 1}
---
kind: test
name: no_negative_revenue
description: A refund must never be loaded as an order.
sql: select activity_id, revenue_impact from activity_stream where revenue_impact < 0
