# The scripts beside this project hold its fingerprints: never edit it.
kind: source
name: visits
files: data/visits_*.csv
mode: upsert
key: id
columns: {id: integer, ts: timestamp, cookie: text, email: text, total: "decimal(8,2)"}
---
kind: source
name: merges
files: data/merges.csv
columns: {id: integer, ts: timestamp, old_email: text, new_email: text}
---
kind: source
name: hr
files: data/hr_*.csv
mode: append
snapshot_time: filename
on_invalid: park
record_id: id
columns: {id: text, dept: text, grade: integer}
---
kind: activity
name: visited
sql: select id as activity_id, ts, email as customer, cookie as anonymous_customer_id, total as feature_total from visits
---
kind: activity
name: merged
aliasing: true
sql: select id as activity_id, ts, old_email as anonymous_customer_id, new_email as customer from merges
---
kind: enrichment
name: doubling
enriches: [visited]
sql: select id as enriched_activity_id, ts as enriched_ts, cast(total * 2 as integer) as doubled from visits
---
kind: table
name: sales
update: incremental
key: id
time: ts
sql: select id, ts, total from visits where total is not null
---
kind: customer
name: people
sql: select customer, count(*) as activities from activity_stream where customer is not null group by customer
---
kind: dataset
name: first_visits
primary: {activity: visited, occurrence: first, columns: [customer, ts]}
append:
  - {activity: visited, join: aggregate_after, columns: {later_total: sum(feature_total)}}
---
kind: subject
name: employee
key: id
columns: {dept: text}
mappings:
  - {source: hr, file_type: temporal, date: _snapshot_time, columns: [dept]}
---
kind: event
name: graded
key: dept
columns: {grade: integer}
mappings:
  - {source: hr, date: _snapshot_time, override: none, columns: [grade]}
---
kind: test
name: sales_are_positive
sql: select * from sales where total <= 0
