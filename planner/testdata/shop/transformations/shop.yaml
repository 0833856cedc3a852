kind: customer
name: buyers
sql: select customer, count(*) as orders from activity_stream group by customer
---
kind: activity
name: completed_order
sql: select id as activity_id, completed_at as ts, email as customer from {{ raw }}.orders
---
kind: test
name: every_buyer_has_ordered
sql: select * from buyers where orders = 0
