kind: activity
description: A page view. Anonymous views go to the customer who later signs in with the same cookie.
tags: [shop]
sql: |
  select view_id as activity_id, viewed_at as ts,
         email as customer, cookie as anonymous_customer_id,
         path as feature_path, channel as feature_channel
  from shop_page_views
