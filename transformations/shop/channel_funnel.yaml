kind: table
description: Visitors, sign-ups and revenue by the channel of each person's first visit.
tags: [shop]
key: channel
sql: |
  with first_visits as (
    select customer, feature_json ->> 'channel' as channel
    from activity_stream
    where activity = 'viewed_page' and activity_occurrence = 1
  )
  select v.channel,
         count(*) as visitors,
         count(c.customer) as signed_up,
         count(case when c.orders > 0 then 1 end) as bought,
         cast(coalesce(sum(c.revenue), 0) as decimal(12,2)) as revenue
  from first_visits v
  left join customers c on c.customer = v.customer
  group by v.channel
