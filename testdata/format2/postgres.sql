-- The warehouse of ../format1/project under version 2, in format 2. Never edit it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA analytics;
CREATE SCHEMA analytics_xform;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE analytics.activity_stream (
    activity_id text,
    ts timestamp without time zone,
    customer text,
    anonymous_customer_id text,
    activity text,
    feature_json jsonb,
    revenue_impact numeric(18,6),
    link text,
    activity_occurrence integer,
    activity_repeated_at timestamp without time zone,
    _transformation text,
    _identity text,
    _aliased_from text
);
ALTER TABLE ONLY analytics.activity_stream REPLICA IDENTITY FULL;
CREATE TABLE analytics.doubling (
    enriched_activity_id text,
    enriched_ts timestamp without time zone,
    doubled integer
);
ALTER TABLE ONLY analytics.doubling REPLICA IDENTITY FULL;
CREATE TABLE analytics.employee (
    id text,
    dept text,
    valid_from timestamp without time zone,
    valid_to timestamp without time zone
);
ALTER TABLE ONLY analytics.employee REPLICA IDENTITY FULL;
CREATE VIEW analytics.employee_current AS
 SELECT employee.id,
    employee.dept,
    employee.valid_from,
    employee.valid_to
   FROM analytics.employee
  WHERE ((employee.valid_from <= (CURRENT_TIMESTAMP AT TIME ZONE 'UTC'::text)) AND ((employee.valid_to IS NULL) OR (employee.valid_to > (CURRENT_TIMESTAMP AT TIME ZONE 'UTC'::text))));
CREATE VIEW analytics.employee_events AS
 SELECT versions.id,
        CASE
            WHEN edges._starts THEN 'conception'::text
            ELSE 'termination'::text
        END AS event,
        CASE
            WHEN edges._starts THEN versions.valid_from
            ELSE versions.valid_to
        END AS ts
   FROM (( SELECT employee.id,
            employee.valid_from,
            employee.valid_to,
            lag(employee.valid_to) OVER w AS _before,
            lead(employee.valid_from) OVER w AS _after
           FROM analytics.employee
          WINDOW w AS (PARTITION BY employee.id ORDER BY employee.valid_from)) versions
     CROSS JOIN ( VALUES (true), (false)) edges(_starts))
  WHERE
        CASE
            WHEN edges._starts THEN (versions._before IS DISTINCT FROM versions.valid_from)
            ELSE ((versions.valid_to IS NOT NULL) AND (versions._after IS DISTINCT FROM versions.valid_to))
        END;
CREATE TABLE analytics.first_visits (
    customer text,
    ts timestamp without time zone,
    later_total numeric
);
ALTER TABLE ONLY analytics.first_visits REPLICA IDENTITY FULL;
CREATE TABLE analytics.graded (
    dept text,
    ts timestamp without time zone,
    grade integer,
    _record_id text,
    _load_id bigint,
    _file text,
    _row bigint
);
ALTER TABLE ONLY analytics.graded REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.accepted_loads (
    load_id bigint,
    source text,
    file text,
    snapshot_time timestamp without time zone,
    loaded_at timestamp without time zone,
    row_count bigint,
    parked_count bigint,
    included boolean,
    excluded boolean,
    purged boolean,
    load_group bigint,
    typed_in text,
    changed_in bigint,
    shown boolean
);
ALTER TABLE ONLY analytics_xform.accepted_loads REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.typed_hr_f287c0e6169b (
    _load_id bigint,
    _row bigint,
    _reason text,
    _column text,
    _value text,
    _written text,
    id text,
    dept text,
    grade integer
);
ALTER TABLE ONLY analytics_xform.typed_hr_f287c0e6169b REPLICA IDENTITY FULL;
CREATE VIEW analytics.hr AS
 SELECT records.id,
    records.dept,
    records.grade,
    records._load_id,
    loads.loaded_at AS _loaded_at,
    loads.snapshot_time AS _snapshot_time,
    loads.file AS _file,
    records._row
   FROM (analytics_xform.typed_hr_f287c0e6169b records
     JOIN ( SELECT accepted_loads.load_id,
            accepted_loads.source,
            accepted_loads.file,
            accepted_loads.snapshot_time,
            accepted_loads.loaded_at,
            accepted_loads.row_count,
            accepted_loads.parked_count,
            accepted_loads.included,
            accepted_loads.excluded,
            accepted_loads.purged,
            accepted_loads.load_group,
            accepted_loads.typed_in,
            accepted_loads.changed_in,
            accepted_loads.shown
           FROM analytics_xform.accepted_loads
          WHERE (accepted_loads.source = 'hr'::text)) loads ON ((loads.load_id = records._load_id)))
  WHERE (loads.shown AND (records._reason IS NULL));
CREATE TABLE analytics_xform.typed_merges_a66ee8214a13 (
    _load_id bigint,
    _row bigint,
    _reason text,
    _column text,
    _value text,
    _written text,
    id integer,
    ts timestamp without time zone,
    old_email text,
    new_email text
);
ALTER TABLE ONLY analytics_xform.typed_merges_a66ee8214a13 REPLICA IDENTITY FULL;
CREATE VIEW analytics.merges AS
 SELECT records.id,
    records.ts,
    records.old_email,
    records.new_email,
    records._load_id,
    loads.loaded_at AS _loaded_at,
    loads.snapshot_time AS _snapshot_time,
    loads.file AS _file,
    records._row
   FROM (analytics_xform.typed_merges_a66ee8214a13 records
     JOIN ( SELECT accepted_loads.load_id,
            accepted_loads.source,
            accepted_loads.file,
            accepted_loads.snapshot_time,
            accepted_loads.loaded_at,
            accepted_loads.row_count,
            accepted_loads.parked_count,
            accepted_loads.included,
            accepted_loads.excluded,
            accepted_loads.purged,
            accepted_loads.load_group,
            accepted_loads.typed_in,
            accepted_loads.changed_in,
            accepted_loads.shown
           FROM analytics_xform.accepted_loads
          WHERE (accepted_loads.source = 'merges'::text)) loads ON ((loads.load_id = records._load_id)))
  WHERE (loads.shown AND (records._reason IS NULL));
CREATE TABLE analytics.people (
    customer text,
    activities bigint
);
ALTER TABLE ONLY analytics.people REPLICA IDENTITY FULL;
CREATE TABLE analytics.sales (
    id integer,
    ts timestamp without time zone,
    total numeric(8,2)
);
ALTER TABLE ONLY analytics.sales REPLICA IDENTITY FULL;
CREATE VIEW analytics.visited_enriched AS
 SELECT _xf_stream.activity_id,
    _xf_stream.ts,
    _xf_stream.customer,
    _xf_stream.anonymous_customer_id,
    _xf_stream.activity,
    _xf_stream.feature_json,
    _xf_stream.revenue_impact,
    _xf_stream.link,
    _xf_stream.activity_occurrence,
    _xf_stream.activity_repeated_at,
    _xf_stream._transformation,
    doubling.enriched_ts,
    doubling.doubled
   FROM (analytics.activity_stream _xf_stream
     LEFT JOIN analytics.doubling doubling ON ((doubling.enriched_activity_id = _xf_stream.activity_id)))
  WHERE (_xf_stream._transformation = 'visited'::text);
CREATE TABLE analytics_xform.typed_visits_ac5ed70aa687 (
    _load_id bigint,
    _row bigint,
    _reason text,
    _column text,
    _value text,
    _written text,
    id integer,
    ts timestamp without time zone,
    cookie text,
    email text,
    total numeric(8,2)
);
ALTER TABLE ONLY analytics_xform.typed_visits_ac5ed70aa687 REPLICA IDENTITY FULL;
CREATE VIEW analytics.visits AS
 SELECT visits.id,
    visits.ts,
    visits.cookie,
    visits.email,
    visits.total,
    visits._load_id,
    visits._loaded_at,
    visits._snapshot_time,
    visits._file,
    visits._row
   FROM ( SELECT shown.id,
            shown.ts,
            shown.cookie,
            shown.email,
            shown.total,
            shown._load_id,
            shown._loaded_at,
            shown._snapshot_time,
            shown._file,
            shown._row,
            row_number() OVER (PARTITION BY shown.id ORDER BY shown._snapshot_time DESC, shown._load_id DESC, shown._row DESC) AS _xf_age
           FROM ( SELECT records.id,
                    records.ts,
                    records.cookie,
                    records.email,
                    records.total,
                    records._load_id,
                    loads.loaded_at AS _loaded_at,
                    loads.snapshot_time AS _snapshot_time,
                    loads.file AS _file,
                    records._row
                   FROM (analytics_xform.typed_visits_ac5ed70aa687 records
                     JOIN ( SELECT accepted_loads.load_id,
                            accepted_loads.source,
                            accepted_loads.file,
                            accepted_loads.snapshot_time,
                            accepted_loads.loaded_at,
                            accepted_loads.row_count,
                            accepted_loads.parked_count,
                            accepted_loads.included,
                            accepted_loads.excluded,
                            accepted_loads.purged,
                            accepted_loads.load_group,
                            accepted_loads.typed_in,
                            accepted_loads.changed_in,
                            accepted_loads.shown
                           FROM analytics_xform.accepted_loads
                          WHERE (accepted_loads.source = 'visits'::text)) loads ON ((loads.load_id = records._load_id)))
                  WHERE (loads.shown AND (records._reason IS NULL))) shown) visits
  WHERE (visits._xf_age = 1);
CREATE TABLE analytics_xform.aliases (
    stream text,
    old_id text,
    new_id text
);
ALTER TABLE ONLY analytics_xform.aliases REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.buckets (
    node text,
    bucket text,
    figure text
);
ALTER TABLE ONLY analytics_xform.buckets REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.changes_activity_stream_a2e1a5a089b2 (
    _xf_commit bigint,
    _xf_sign integer,
    activity_id text,
    ts timestamp without time zone,
    customer text,
    anonymous_customer_id text,
    activity text,
    feature_json jsonb,
    revenue_impact numeric(18,6),
    link text,
    activity_occurrence integer,
    activity_repeated_at timestamp without time zone,
    _transformation text,
    _identity text,
    _aliased_from text
);
ALTER TABLE ONLY analytics_xform.changes_activity_stream_a2e1a5a089b2 REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.changes_visits_71c19fd7c939 (
    _xf_commit bigint,
    _xf_sign integer,
    id integer,
    ts timestamp without time zone,
    cookie text,
    email text,
    total numeric(8,2),
    _load_id bigint,
    _loaded_at timestamp without time zone,
    _snapshot_time timestamp without time zone,
    _file text,
    _row bigint
);
ALTER TABLE ONLY analytics_xform.changes_visits_71c19fd7c939 REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.erased (
    population text,
    person text,
    hash text,
    scope text,
    pending boolean
);
ALTER TABLE ONLY analytics_xform.erased REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.erased_markers (
    load_id bigint,
    source text,
    row_no bigint,
    mapping text,
    snapshot_time timestamp without time zone,
    scope text,
    ts text,
    period text,
    record_id text,
    deleted text
);
ALTER TABLE ONLY analytics_xform.erased_markers REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.events (
    run_id bigint,
    node text,
    event text,
    message text,
    created_at timestamp without time zone,
    delivered_at timestamp without time zone
);
ALTER TABLE ONLY analytics_xform.events REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.exceptions (
    id bigint,
    node text,
    source text,
    scope text,
    record_id text,
    status text,
    note text,
    cleared_by bigint,
    reason text,
    column_name text,
    bad_value text,
    record text,
    digest text,
    load_id bigint,
    row_no bigint,
    times_seen bigint,
    counted_load bigint,
    first_seen timestamp without time zone,
    last_seen timestamp without time zone,
    first_file text,
    last_file text
);
ALTER TABLE ONLY analytics_xform.exceptions REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.grants (
    name text,
    node text,
    role text,
    column_name text,
    was_given boolean
);
ALTER TABLE ONLY analytics_xform.grants REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.load_copies (
    load_id bigint,
    piece bigint,
    content text,
    source text
);
ALTER TABLE ONLY analytics_xform.load_copies REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.loads (
    load_id bigint,
    source text,
    state text,
    file text,
    content_hash text,
    snapshot_time timestamp without time zone,
    time_was_set boolean,
    modified_at timestamp without time zone,
    loaded_at timestamp without time zone,
    first_of_run bigint,
    row_count bigint,
    parked_count bigint,
    excluded boolean,
    purged boolean,
    gone_in bigint,
    typed_in text,
    reading text,
    superseded boolean,
    version text
);
ALTER TABLE ONLY analytics_xform.loads REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.meta (
    format_version integer,
    protected boolean,
    made_schema boolean,
    found_state_schema boolean,
    erasure_key text,
    scrub_due boolean
);
ALTER TABLE ONLY analytics_xform.meta REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.nodes (
    node text,
    kind text,
    sql_fingerprint text,
    settings_fingerprint text,
    query_columns text,
    row_count bigint,
    watermark timestamp without time zone,
    kept_until timestamp without time zone,
    is_quick boolean,
    built_run_id bigint,
    resync_after text,
    repair_due boolean,
    paused text,
    accept_next boolean,
    update_type text,
    last_change bigint,
    logged_after bigint,
    last_rebuild bigint,
    last_read bigint,
    basis text,
    due_at timestamp without time zone,
    cursor_time timestamp without time zone,
    cursor_number bigint,
    cursor_figure text,
    highest_key bigint,
    has_parked boolean,
    was_deferred boolean,
    periods_until timestamp without time zone,
    comments text,
    revised_at timestamp without time zone,
    indexes text
);
ALTER TABLE ONLY analytics_xform.nodes REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.persons_first_visits_e841e59e3556 (
    _xf_person text,
    customer text,
    ts timestamp without time zone,
    later_total numeric
);
ALTER TABLE ONLY analytics_xform.persons_first_visits_e841e59e3556 REPLICA IDENTITY FULL;
CREATE VIEW analytics_xform.records_hr AS
 SELECT typed_hr_f287c0e6169b._load_id,
    typed_hr_f287c0e6169b._row,
    typed_hr_f287c0e6169b._reason,
    typed_hr_f287c0e6169b._column,
    typed_hr_f287c0e6169b._value,
    typed_hr_f287c0e6169b._written,
    typed_hr_f287c0e6169b.id,
    typed_hr_f287c0e6169b.dept,
    typed_hr_f287c0e6169b.grade
   FROM analytics_xform.typed_hr_f287c0e6169b;
CREATE VIEW analytics_xform.records_merges AS
 SELECT typed_merges_a66ee8214a13._load_id,
    typed_merges_a66ee8214a13._row,
    typed_merges_a66ee8214a13._reason,
    typed_merges_a66ee8214a13._column,
    typed_merges_a66ee8214a13._value,
    typed_merges_a66ee8214a13._written,
    typed_merges_a66ee8214a13.id,
    typed_merges_a66ee8214a13.ts,
    typed_merges_a66ee8214a13.old_email,
    typed_merges_a66ee8214a13.new_email
   FROM analytics_xform.typed_merges_a66ee8214a13;
CREATE VIEW analytics_xform.records_visits AS
 SELECT typed_visits_ac5ed70aa687._load_id,
    typed_visits_ac5ed70aa687._row,
    typed_visits_ac5ed70aa687._reason,
    typed_visits_ac5ed70aa687._column,
    typed_visits_ac5ed70aa687._value,
    typed_visits_ac5ed70aa687._written,
    typed_visits_ac5ed70aa687.id,
    typed_visits_ac5ed70aa687.ts,
    typed_visits_ac5ed70aa687.cookie,
    typed_visits_ac5ed70aa687.email,
    typed_visits_ac5ed70aa687.total
   FROM analytics_xform.typed_visits_ac5ed70aa687;
CREATE TABLE analytics_xform.relations (
    schema_name text,
    name text,
    node text,
    role text,
    signature text,
    is_marked boolean,
    column_order text
);
ALTER TABLE ONLY analytics_xform.relations REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.runs (
    run_id bigint,
    command text,
    caller text,
    status text,
    definition text,
    clock timestamp without time zone,
    started_at timestamp without time zone,
    finished_at timestamp without time zone,
    deferred_to text,
    warning text
);
ALTER TABLE ONLY analytics_xform.runs REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.schedules (
    schedule text,
    done_until timestamp without time zone
);
ALTER TABLE ONLY analytics_xform.schedules REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.steps (
    run_id bigint,
    node text,
    action text,
    status text,
    message text,
    warning text,
    added bigint,
    changed bigint,
    removed bigint,
    measured bigint,
    anomaly boolean,
    clock timestamp without time zone,
    started_at timestamp without time zone,
    finished_at timestamp without time zone,
    way text,
    way_reason text
);
ALTER TABLE ONLY analytics_xform.steps REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.subject_coverage (
    node text,
    load_id bigint,
    mapping integer,
    scope text,
    period text,
    ts timestamp without time zone,
    fault text
);
ALTER TABLE ONLY analytics_xform.subject_coverage REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.subject_loads (
    node text,
    source text,
    load_id bigint,
    snapshot_time timestamp without time zone,
    load_group bigint,
    typed_in text,
    shown boolean
);
ALTER TABLE ONLY analytics_xform.subject_loads REPLICA IDENTITY FULL;
CREATE TABLE analytics_xform.verdicts (
    node text,
    kind text,
    name text,
    status text,
    message text,
    signature text,
    run_id bigint,
    clock timestamp without time zone
);
ALTER TABLE ONLY analytics_xform.verdicts REPLICA IDENTITY FULL;
INSERT INTO analytics.activity_stream VALUES ('1', '2024-01-05 09:00:00', 'bo', 'bo_old', 'merged', '{}', NULL, NULL, 1, NULL, 'merged', 'alias', NULL);
INSERT INTO analytics.activity_stream VALUES ('1', '2024-01-01 10:00:00.000001', 'ann', 'c1', 'visited', '{"total": null}', NULL, NULL, 1, '2024-01-02 10:00:00', 'visited', 'open', NULL);
INSERT INTO analytics.activity_stream VALUES ('2', '2024-01-02 10:00:00', 'ann', 'c1', 'visited', '{"total": 12.50}', NULL, NULL, 2, '2024-03-01 10:00:00', 'visited', 'link', NULL);
INSERT INTO analytics.activity_stream VALUES ('3', '2024-01-03 10:00:00', 'bo', 'c2', 'visited', '{"total": 7.00}', NULL, NULL, 1, '2024-01-04 10:00:00', 'visited', 'link', 'bo_old');
INSERT INTO analytics.activity_stream VALUES ('4', '2024-01-04 10:00:00', 'bo', 'c3', 'visited', '{"total": null}', NULL, NULL, 2, '2024-03-02 10:00:00', 'visited', 'open', 'bo_old');
INSERT INTO analytics.activity_stream VALUES ('5', '2024-03-01 10:00:00', 'ann', 'c1', 'visited', '{"total": 1.00}', NULL, NULL, 3, NULL, 'visited', 'open', NULL);
INSERT INTO analytics.activity_stream VALUES ('6', '2024-03-02 10:00:00', 'bo', 'c3', 'visited', '{"total": 2.00}', NULL, NULL, 3, NULL, 'visited', 'link', 'bo_old');
INSERT INTO analytics.doubling VALUES ('1', '2024-01-01 10:00:00.000001', NULL);
INSERT INTO analytics.doubling VALUES ('2', '2024-01-02 10:00:00', 25);
INSERT INTO analytics.doubling VALUES ('3', '2024-01-03 10:00:00', 14);
INSERT INTO analytics.doubling VALUES ('4', '2024-01-04 10:00:00', NULL);
INSERT INTO analytics.doubling VALUES ('5', '2024-03-01 10:00:00', 2);
INSERT INTO analytics.doubling VALUES ('6', '2024-03-02 10:00:00', 4);
INSERT INTO analytics.employee VALUES ('ann', 'sales', '2024-01-01 00:00:00', '2024-02-01 00:00:00');
INSERT INTO analytics.employee VALUES ('ann', 'it', '2024-02-01 00:00:00', NULL);
INSERT INTO analytics.employee VALUES ('bo', 'it', '2024-01-01 00:00:00', '2024-03-01 00:00:00');
INSERT INTO analytics.employee VALUES ('cy', 'it', '2024-03-01 00:00:00', NULL);
INSERT INTO analytics.first_visits VALUES ('ann', '2024-01-01 10:00:00.000001', 12.50);
INSERT INTO analytics.first_visits VALUES ('bo', '2024-01-03 10:00:00', NULL);
INSERT INTO analytics.first_visits VALUES (NULL, '2024-01-04 10:00:00', NULL);
INSERT INTO analytics.graded VALUES ('sales', '2024-01-01 00:00:00', 1, 'ann', 1, 'data/hr_2024-01-01.csv', 1);
INSERT INTO analytics.graded VALUES ('it', '2024-01-01 00:00:00', 2, 'bo', 1, 'data/hr_2024-01-01.csv', 2);
INSERT INTO analytics.graded VALUES ('it', '2024-02-01 00:00:00', 1, 'ann', 2, 'data/hr_2024-02-01.csv', 1);
INSERT INTO analytics.graded VALUES ('it', '2024-02-01 00:00:00', 2, 'bo', 2, 'data/hr_2024-02-01.csv', 2);
INSERT INTO analytics.graded VALUES ('it', '2024-03-01 00:00:00', 2, 'ann', 5, 'data/hr_2024-03-01.csv', 1);
INSERT INTO analytics.graded VALUES ('it', '2024-03-01 00:00:00', 3, 'cy', 5, 'data/hr_2024-03-01.csv', 2);
INSERT INTO analytics.people VALUES ('bo', 2);
INSERT INTO analytics.people VALUES ('ann', 2);
INSERT INTO analytics.sales VALUES (2, '2024-01-02 10:00:00', 12.50);
INSERT INTO analytics.sales VALUES (3, '2024-01-03 10:00:00', 7.00);
INSERT INTO analytics.sales VALUES (5, '2024-03-01 10:00:00', 1.00);
INSERT INTO analytics.sales VALUES (6, '2024-03-02 10:00:00', 2.00);
INSERT INTO analytics_xform.accepted_loads VALUES (3, 'merges', 'data/merges.csv', '2024-02-15 00:00:00', '2024-02-15 00:00:00', 1, 0, true, false, false, 3, 'typed_merges_a66ee8214a13', 1, true);
INSERT INTO analytics_xform.accepted_loads VALUES (2, 'hr', 'data/hr_2024-02-01.csv', '2024-02-01 00:00:00', '2024-02-15 00:00:00', 3, 1, true, false, false, 2, 'typed_hr_f287c0e6169b', 1, true);
INSERT INTO analytics_xform.accepted_loads VALUES (1, 'hr', 'data/hr_2024-01-01.csv', '2024-01-01 00:00:00', '2024-02-15 00:00:00', 3, 1, true, false, false, 1, 'typed_hr_f287c0e6169b', 1, true);
INSERT INTO analytics_xform.accepted_loads VALUES (4, 'visits', 'data/visits_1.csv', '2024-02-15 00:00:00', '2024-02-15 00:00:00', 4, 0, true, false, false, 4, 'typed_visits_ac5ed70aa687', 1, true);
INSERT INTO analytics_xform.accepted_loads VALUES (5, 'hr', 'data/hr_2024-03-01.csv', '2024-03-01 00:00:00', '2024-04-01 00:00:00', 2, 0, true, false, false, 5, 'typed_hr_f287c0e6169b', 2, true);
INSERT INTO analytics_xform.accepted_loads VALUES (6, 'visits', 'data/visits_2.csv', '2024-04-01 00:00:00', '2024-04-01 00:00:00', 2, 0, true, false, false, 6, 'typed_visits_ac5ed70aa687', 2, true);
INSERT INTO analytics_xform.aliases VALUES ('activity_stream', 'bo_old', 'bo');
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, -1, '3', '2024-01-03 10:00:00', 'bo', 'c2', 'visited', '{"total": 7.00}', NULL, NULL, 1, NULL, 'visited', 'link', 'bo_old');
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, -1, '2', '2024-01-02 10:00:00', 'ann', 'c1', 'visited', '{"total": 12.50}', NULL, NULL, 2, NULL, 'visited', 'link', NULL);
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, -1, '4', '2024-01-04 10:00:00', NULL, 'c3', 'visited', '{"total": null}', NULL, NULL, 1, NULL, 'visited', 'open', NULL);
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, 1, '2', '2024-01-02 10:00:00', 'ann', 'c1', 'visited', '{"total": 12.50}', NULL, NULL, 2, '2024-03-01 10:00:00', 'visited', 'link', NULL);
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, 1, '5', '2024-03-01 10:00:00', 'ann', 'c1', 'visited', '{"total": 1.00}', NULL, NULL, 3, NULL, 'visited', 'open', NULL);
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, 1, '3', '2024-01-03 10:00:00', 'bo', 'c2', 'visited', '{"total": 7.00}', NULL, NULL, 1, '2024-01-04 10:00:00', 'visited', 'link', 'bo_old');
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, 1, '4', '2024-01-04 10:00:00', 'bo', 'c3', 'visited', '{"total": null}', NULL, NULL, 2, '2024-03-02 10:00:00', 'visited', 'open', 'bo_old');
INSERT INTO analytics_xform.changes_activity_stream_a2e1a5a089b2 VALUES (2000009, 1, '6', '2024-03-02 10:00:00', 'bo', 'c3', 'visited', '{"total": 2.00}', NULL, NULL, 3, NULL, 'visited', 'link', 'bo_old');
INSERT INTO analytics_xform.events VALUES (1, 'hr', 'exceptions', 'new exceptions: 1', '2024-02-15 00:00:00', NULL);
INSERT INTO analytics_xform.exceptions VALUES (1, 'hr', 'hr', '', 'cy', 'open', NULL, NULL, 'column grade: "high" is not a number', 'grade', 'high', '{"dept":"it","grade":"high","id":"cy","site":"Lima"}', 'a537d3b76d24555a2123148c9f1befdd', 2, 3, 2, 2, '2024-02-15 00:00:00', '2024-02-15 00:00:00', 'data/hr_2024-01-01.csv', 'data/hr_2024-02-01.csv');
INSERT INTO analytics_xform.load_copies VALUES (1, 0, 'KLUv/QAACQIAaWQsZGVwdCxncmFkZSxzaXRlCmFubixzYWxlcywxLE9zbG8KYm8saXQsMixMaW1hCmN5LGl0LGhpZ2gsTGltYQo=', 'hr');
INSERT INTO analytics_xform.load_copies VALUES (2, 0, 'KLUv/QAA8QEAaWQsZGVwdCxncmFkZSxzaXRlCmFubixpdCwxLE9zbG8KYm8saXQsMixMaW1hCmN5LGl0LGhpZ2gsTGltYQo=', 'hr');
INSERT INTO analytics_xform.load_copies VALUES (3, 0, 'KLUv/QAA0QEAaWQsdHMsb2xkX2VtYWlsLG5ld19lbWFpbAoxLDIwMjQtMDEtMDUgMDk6MDA6MDAsYm9fb2xkLGJvCg==', 'merges');
INSERT INTO analytics_xform.load_copies VALUES (4, 0, 'KLUv/QAA/QIAEsYSFpCHAk/5Nwv8zQ4MEVuU0u8nP4MGGgfXFmPOJoIqloMkFEs5Bwi+RYH6VMRrn3rbNrGPfXzAPe5h0NgfQy1b2UIGosQqZKYeWtUKBgDACEjtCoxg1K5FFcFlU1A=', 'visits');
INSERT INTO analytics_xform.load_copies VALUES (5, 0, 'KLUv/QAAcQEAaWQsZGVwdCxncmFkZSxzaXRlCmFubixpdCwyLE9zbG8KY3ksaXQsMyxMaW1hCg==', 'hr');
INSERT INTO analytics_xform.load_copies VALUES (6, 0, 'KLUv/QAATQIAgoQPFpCxClG6t+sUQRxjjOm2nbyIJgxcWAL3l7RiW6xhk8T9BW1M/s9/jgGemBMhnx6OobbNTBFgeemxmxxoVhoCEAXCiBQbFA==', 'visits');
INSERT INTO analytics_xform.loads VALUES (1, 'hr', 'landed', 'data/hr_2024-01-01.csv', 'ef62c4cfd8766bdb594e52497f4a3bab950e110eb24d1ed0c192a553dbdb89d6', '2024-01-01 00:00:00', false, '2026-12-31 22:05:05.333947', '2024-02-15 00:00:00', 1, 3, 1, false, false, NULL, 'typed_hr_f287c0e6169b', '{"size":65,"original":{"stamp":"65 bytes at 2026-12-31T22:05:05.333947791Z"}}', false, NULL);
INSERT INTO analytics_xform.loads VALUES (2, 'hr', 'landed', 'data/hr_2024-02-01.csv', '50b158b2875db3437f937daa794da2cce9c1c46bce7c453cbff63ea0243cd6d5', '2024-02-01 00:00:00', false, '2026-12-31 22:05:05.333947', '2024-02-15 00:00:00', 1, 3, 1, false, false, NULL, 'typed_hr_f287c0e6169b', '{"size":62,"original":{"stamp":"62 bytes at 2026-12-31T22:05:05.333947791Z"}}', false, NULL);
INSERT INTO analytics_xform.loads VALUES (3, 'merges', 'landed', 'data/merges.csv', 'ff78038d9d05e8e27772dce86b2822684bedb82a2e831c09e2920e39013835d8', '2024-02-15 00:00:00', false, '2026-12-31 22:05:05.333947', '2024-02-15 00:00:00', 3, 1, 0, false, false, NULL, 'typed_merges_a66ee8214a13', '{"size":58,"original":{"stamp":"58 bytes at 2026-12-31T22:05:05.333947791Z"}}', false, NULL);
INSERT INTO analytics_xform.loads VALUES (4, 'visits', 'landed', 'data/visits_1.csv', '0e99ffed5cfc616a6a134b51675e7c5815e0c51efa0a13c0d6bdae3fb4aa6460', '2024-02-15 00:00:00', false, '2026-12-31 22:05:05.333947', '2024-02-15 00:00:00', 4, 4, 0, false, false, NULL, 'typed_visits_ac5ed70aa687', '{"size":158,"original":{"stamp":"158 bytes at 2026-12-31T22:05:05.333947791Z"}}', false, NULL);
INSERT INTO analytics_xform.loads VALUES (5, 'hr', 'landed', 'data/hr_2024-03-01.csv', '861eb9748603337689d9acb92b45913d197794e4cc8b18eafdf43e84bb8eff0d', '2024-03-01 00:00:00', false, '2026-12-31 22:05:05.723619', '2024-04-01 00:00:00', 5, 2, 0, false, false, NULL, 'typed_hr_f287c0e6169b', '{"size":46,"original":{"stamp":"46 bytes at 2026-12-31T22:05:05.723619604Z"}}', false, NULL);
INSERT INTO analytics_xform.loads VALUES (6, 'visits', 'landed', 'data/visits_2.csv', '542d49ff76c94288eaa3e16f2d1f93bf18eb35579cbe6c28aae61b1ffc4bb42f', '2024-04-01 00:00:00', false, '2026-12-31 22:05:05.723619', '2024-04-01 00:00:00', 6, 2, 0, false, false, NULL, 'typed_visits_ac5ed70aa687', '{"size":93,"original":{"stamp":"93 bytes at 2026-12-31T22:05:05.723619604Z"}}', false, NULL);
INSERT INTO analytics_xform.meta VALUES (2, NULL, true, false, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('merges', 'source', 'e3b0c44298fc1c149afbf4c8996fb924', 'fb29d88b781ffce5bb0bd8c13574de0e', '[]', 1, NULL, NULL, true, 1, NULL, false, NULL, false, '', 1000002, 1000002, 1000002, 1000002, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('people', 'customer', 'ceb2c2911e6d421b92f1a9ea2904b1ac', 'f806f1043edbe7d794d9dd2c6ef7af30', '[{"name":"customer","kind":"text"},{"name":"activities","kind":"bigint"}]', 2, NULL, NULL, true, 1, NULL, false, NULL, false, 'auto', 1000011, 1000011, 1000011, 1000011, '4b5fd68918034b4158c59b4e,activity_stream,', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('first_visits', 'dataset', 'a1dc6e62f457f70f20a2982cf9b6e0cc', 'afde4223e44ae758aed7874313bc7f91', '[{"name":"customer","kind":"text"},{"name":"ts","kind":"timestamp"},{"name":"later_total","kind":"decimal"}]', 3, NULL, NULL, true, 1, NULL, false, NULL, false, 'auto', 1000010, 1000010, 1000010, 1000010, '4b5fd68918034b4158c59b4e,activity_stream,', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('hr', 'source', 'e3b0c44298fc1c149afbf4c8996fb924', 'be73c6a75cddb19baafe6be900f9ae99', '[]', 6, NULL, NULL, true, 1, NULL, false, NULL, false, '', 2000001, 1000001, 1000001, 2000001, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('visits', 'source', 'e3b0c44298fc1c149afbf4c8996fb924', '631d6f68a4972373f7ea3268364e5ac0', '[]', 6, NULL, NULL, true, 1, NULL, false, NULL, false, '', 2000003, 1000003, 1000003, 2000003, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('sales', 'table', 'ef0e4e37998501cf196f95b1d0fa24c4', '265e1a3e9d031e820b4b64e30a82f69d', '[{"name":"id","kind":"integer"},{"name":"ts","kind":"timestamp"},{"name":"total","kind":"decimal","precision":8,"scale":2}]', 4, '2024-03-02 10:00:00', NULL, true, 1, NULL, false, NULL, false, 'incremental', 2000007, 1000007, 1000007, 2000007, 'e3b0c44298fc1c149afbf4c8,visits,', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('doubling', 'enrichment', 'b8051b5db50e544ab07bb583efebb697', '4b2ea2fcf405d52916e89dfe7f32efed', '[{"name":"enriched_activity_id","kind":"text"},{"name":"enriched_ts","kind":"timestamp"},{"name":"doubled","kind":"integer"}]', 6, '2024-03-02 10:00:00', NULL, true, 1, NULL, false, NULL, false, 'auto', 2000006, 1000006, 1000006, 2000006, '4b5fd68918034b4158c59b4e,visits,', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('employee', 'subject', '2cab709c6e7c3e065a309e306a855651', 'cc454a94014a3ce1966af63ab33c1bc0', '[]', 4, NULL, NULL, true, 1, NULL, false, NULL, false, '', 2000004, 1000004, 1000004, 2000004, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('merged', 'activity', '3f858274dc5e9f489265f5b9d91ddc30', '21fa2fb88d67a93dcc85a31be907dd57', '[{"name":"activity_id","kind":"text"},{"name":"ts","kind":"timestamp"},{"name":"anonymous_customer_id","kind":"text"},{"name":"customer","kind":"text"}]', 1, '2024-01-05 09:00:00', NULL, true, 1, NULL, false, NULL, false, 'auto', 1000009, 1000009, 1000009, 1000008, '4b5fd68918034b4158c59b4e,merges,', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('visited', 'activity', '18d1395286df1727a0c96870fd435927', '722031846aa6ddae2e9250336105d04d', '[{"name":"activity_id","kind":"text"},{"name":"ts","kind":"timestamp"},{"name":"customer","kind":"text"},{"name":"anonymous_customer_id","kind":"text"},{"name":"feature_total","kind":"decimal","precision":8,"scale":2}]', 6, '2024-03-02 10:00:00', NULL, true, 1, NULL, false, NULL, false, 'auto', 2000009, 1000009, 1000009, 2000008, '4b5fd68918034b4158c59b4e,visits,', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.nodes VALUES ('graded', 'event', 'c355c3197e7f60052834d8f0f6a003b0', '349c7fef03818372b10c9c12d3726fd3', '[]', 6, NULL, NULL, true, 1, NULL, false, NULL, false, '', 2000005, 1000005, 1000005, 2000005, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO analytics_xform.persons_first_visits_e841e59e3556 VALUES ('c3', NULL, '2024-01-04 10:00:00', NULL);
INSERT INTO analytics_xform.relations VALUES ('analytics_xform', 'records_hr', 'hr', 'view', '79b7763ff122feb8e484f7cc', true, '["_load_id","_row","_reason","_column","_value","_written","id","dept","grade"]');
INSERT INTO analytics_xform.relations VALUES ('analytics_xform', 'records_merges', 'merges', 'view', '0d8b6e1bc8876752ed52c805', true, '["_load_id","_row","_reason","_column","_value","_written","id","ts","old_email","new_email"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'hr', 'hr', 'view', '3a9baaf5e77932532afcc8bd', true, '["id","dept","grade","_load_id","_loaded_at","_snapshot_time","_file","_row"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'merges', 'merges', 'view', '5021b73728e3f5ee77bbab6d', true, '["id","ts","old_email","new_email","_load_id","_loaded_at","_snapshot_time","_file","_row"]');
INSERT INTO analytics_xform.relations VALUES ('analytics_xform', 'records_visits', 'visits', 'view', '7c3f5d807625aa9735d5c5b4', true, '["_load_id","_row","_reason","_column","_value","_written","id","ts","cookie","email","total"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'visits', 'visits', 'view', '278f7f827ca360cfb1fe3303', true, '["id","ts","cookie","email","total","_load_id","_loaded_at","_snapshot_time","_file","_row"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'sales', 'sales', 'table', '93d42a35b55ccbb01c2d6a44', true, '["id","ts","total"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'doubling', 'doubling', 'table', 'de4498c0cb6d379780206bd6', true, '["enriched_activity_id","enriched_ts","doubled"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'employee', 'employee', 'table', 'b4aacbb95dc0f6a76622a1ba', true, '["id","dept","valid_from","valid_to"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'employee_current', 'employee', 'view', 'e7d2d50b9d69e939234a0624', true, '["id","dept","valid_from","valid_to"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'employee_events', 'employee', 'view', 'c3b7b5862fae186054f8f0f1', true, '["id","event","ts"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'activity_stream', '', 'stream', 'identity_window=30m0s', true, '["activity_id","ts","customer","anonymous_customer_id","activity","feature_json","revenue_impact","link","activity_occurrence","activity_repeated_at","_transformation","_identity","_aliased_from"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'activity_stream', 'merged', 'rows', '', NULL, NULL);
INSERT INTO analytics_xform.relations VALUES ('analytics', 'activity_stream', 'visited', 'rows', '', NULL, NULL);
INSERT INTO analytics_xform.relations VALUES ('analytics', 'visited_enriched', 'visited', 'view', '598e650d62078b0b1aeb4864', true, '["activity_id","ts","customer","anonymous_customer_id","activity","feature_json","revenue_impact","link","activity_occurrence","activity_repeated_at","_transformation","enriched_ts","doubled"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'graded', 'graded', 'table', '84c69b64746523dddabc3366', true, '["dept","ts","grade","_record_id","_load_id","_file","_row"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'people', 'people', 'table', '9e77c3038176ea3736976535', true, '["customer","activities"]');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'first_visits', 'first_visits', 'table', 'cdb5d74a24de7fd4b5b08f1f', true, '["customer","ts","later_total"]');
INSERT INTO analytics_xform.runs VALUES (1, 'run', 'cli', 'ok', 'be489b5b4b009afb005ba1a4fc738293002638660648661bc3abe1285de7e77b', '2024-02-15 00:00:00', '2026-12-31 22:05:05.426456', '2026-12-31 22:05:05.718566', NULL, NULL);
INSERT INTO analytics_xform.runs VALUES (2, 'run', 'cli', 'ok', 'be489b5b4b009afb005ba1a4fc738293002638660648661bc3abe1285de7e77b', '2024-04-01 00:00:00', '2026-12-31 22:05:05.748', '2026-12-31 22:05:06.009584', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'hr', 'first_build', 'ok', NULL, 'records were parked as exceptions (see xform exceptions list)
  1 in all, such as data/hr_2024-02-01.csv row 3: column grade: "high" is not a number', 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.488066', '2026-12-31 22:05:05.536048', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'merges', 'first_build', 'ok', NULL, NULL, 1, 0, 0, 1, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.523871', '2026-12-31 22:05:05.534132', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'visits', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.533136', '2026-12-31 22:05:05.551176', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'sales', 'first_build', 'ok', NULL, NULL, 2, 0, 0, 2, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.577531', '2026-12-31 22:05:05.590391', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'doubling', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.577441', '2026-12-31 22:05:05.590852', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'employee', 'first_build', 'ok', NULL, NULL, 3, 0, 0, 3, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.56124', '2026-12-31 22:05:05.615326', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'merged', 'first_build', 'ok', NULL, NULL, 1, 0, 0, 1, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.607261', '2026-12-31 22:05:05.633674', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'visited', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.617204', '2026-12-31 22:05:05.633682', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'graded', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.653306', '2026-12-31 22:05:05.69621', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'people', 'first_build', 'ok', NULL, NULL, 2, 0, 0, 2, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.69048', '2026-12-31 22:05:05.698974', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (1, 'first_visits', 'first_build', 'ok', NULL, NULL, 3, 0, 0, 3, false, '2024-02-15 00:00:00', '2026-12-31 22:05:05.690762', '2026-12-31 22:05:05.702185', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (2, 'hr', 'update', 'ok', NULL, NULL, 2, 0, 0, 6, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.79617', '2026-12-31 22:05:05.828062', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (2, 'visits', 'update', 'ok', NULL, NULL, 2, 0, 0, 6, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.836841', '2026-12-31 22:05:05.856502', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (2, 'sales', 'incremental', 'ok', NULL, NULL, 2, 0, 0, 2, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.869627', '2026-12-31 22:05:05.902168', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (2, 'doubling', 'auto', 'ok', NULL, NULL, 2, 0, 0, 6, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.86947', '2026-12-31 22:05:05.906276', 'by_key', 'it splits by enriched_activity_id');
INSERT INTO analytics_xform.steps VALUES (2, 'employee', 'update', 'ok', NULL, NULL, 1, 1, 0, 4, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.845699', '2026-12-31 22:05:05.936769', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (2, 'visited', 'auto', 'ok', NULL, NULL, 2, 0, 0, 6, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.894904', '2026-12-31 22:05:05.972976', 'by_key', 'it splits by activity_id');
INSERT INTO analytics_xform.steps VALUES (2, 'graded', 'update', 'ok', NULL, NULL, 2, 0, 0, 6, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.963058', '2026-12-31 22:05:05.996562', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (2, 'merges', 'update', 'ok', NULL, NULL, 0, 0, 0, 1, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.832874', '2026-12-31 22:05:05.836723', NULL, NULL);
INSERT INTO analytics_xform.steps VALUES (2, 'merged', 'auto', 'ok', NULL, NULL, 0, 0, 0, 1, false, '2024-04-01 00:00:00', '2026-12-31 22:05:05.894738', '2026-12-31 22:05:05.8949', 'unchanged', 'nothing that it reads has changed; it splits by activity_id');
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 1, 1, '', NULL, '2024-01-01 00:00:00', NULL);
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 1, 1, '', NULL, '2024-01-01 00:00:00', 'value');
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 2, 1, '', NULL, '2024-02-01 00:00:00', NULL);
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 2, 1, '', NULL, '2024-02-01 00:00:00', 'value');
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 5, 1, '', NULL, '2024-03-01 00:00:00', NULL);
INSERT INTO analytics_xform.subject_loads VALUES ('employee', 'hr', 1, '2024-01-01 00:00:00', 1, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('employee', 'hr', 2, '2024-02-01 00:00:00', 2, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('graded', 'hr', 1, '2024-01-01 00:00:00', 1, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('graded', 'hr', 2, '2024-02-01 00:00:00', 2, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('employee', 'hr', 5, '2024-03-01 00:00:00', 5, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('graded', 'hr', 5, '2024-03-01 00:00:00', 5, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (1, 1, NULL, NULL, NULL, NULL, 'ann', 'sales', 1);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (1, 2, NULL, NULL, NULL, NULL, 'bo', 'it', 2);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (1, 3, 'column grade: "high" is not a number', 'grade', 'high', '{"dept":"it","grade":"high","id":"cy","site":"Lima"}', 'cy', 'it', NULL);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (2, 1, NULL, NULL, NULL, NULL, 'ann', 'it', 1);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (2, 2, NULL, NULL, NULL, NULL, 'bo', 'it', 2);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (2, 3, 'column grade: "high" is not a number', 'grade', 'high', '{"dept":"it","grade":"high","id":"cy","site":"Lima"}', 'cy', 'it', NULL);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (5, 1, NULL, NULL, NULL, NULL, 'ann', 'it', 2);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (5, 2, NULL, NULL, NULL, NULL, 'cy', 'it', 3);
INSERT INTO analytics_xform.typed_merges_a66ee8214a13 VALUES (3, 1, NULL, NULL, NULL, NULL, 1, '2024-01-05 09:00:00', 'bo_old', 'bo');
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 1, NULL, NULL, NULL, NULL, 1, '2024-01-01 10:00:00.000001', 'c1', NULL, NULL);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 2, NULL, NULL, NULL, NULL, 2, '2024-01-02 10:00:00', 'c1', 'ann', 12.50);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 3, NULL, NULL, NULL, NULL, 3, '2024-01-03 10:00:00', 'c2', 'bo_old', 7.00);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 4, NULL, NULL, NULL, NULL, 4, '2024-01-04 10:00:00', 'c3', NULL, NULL);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (6, 1, NULL, NULL, NULL, NULL, 5, '2024-03-01 10:00:00', 'c1', NULL, 1.00);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (6, 2, NULL, NULL, NULL, NULL, 6, '2024-03-02 10:00:00', 'c3', 'bo_old', 2.00);
ALTER TABLE analytics.activity_stream
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics.doubling
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics.employee
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics.first_visits
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics.graded
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics.people
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics.sales
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.accepted_loads
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.aliases
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.buckets
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.changes_activity_stream_a2e1a5a089b2
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.changes_visits_71c19fd7c939
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.erased
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.erased_markers
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.events
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.exceptions
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.grants
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.load_copies
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.loads
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.meta
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.nodes
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.persons_first_visits_e841e59e3556
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.relations
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.runs
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.schedules
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.steps
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.subject_coverage
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.subject_loads
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.typed_hr_f287c0e6169b
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.typed_merges_a66ee8214a13
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.typed_visits_ac5ed70aa687
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
ALTER TABLE analytics_xform.verdicts
    ADD CONSTRAINT _xf_made CHECK (true) NOT VALID;
CREATE INDEX _xf_activity_stream__transformation_ts_da683f8d72 ON analytics.activity_stream USING btree (_transformation text_pattern_ops, ts);
CREATE INDEX _xf_activity_stream_activity_id_ddeb09923e ON analytics.activity_stream USING btree (activity_id text_pattern_ops);
CREATE INDEX _xf_activity_stream_anonymous_customer_id_ccd90176d8 ON analytics.activity_stream USING btree (anonymous_customer_id text_pattern_ops);
CREATE INDEX _xf_activity_stream_customer_activity_ebf43c4b36 ON analytics.activity_stream USING btree (customer text_pattern_ops, activity text_pattern_ops);
CREATE INDEX _xf_doubling_enriched_activity_id_2a51de5d79 ON analytics.doubling USING btree (enriched_activity_id);
CREATE INDEX _xf_doubling_enriched_ts_2b0f0899df ON analytics.doubling USING btree (enriched_ts);
CREATE INDEX _xf_employee_id_f95a8130e4 ON analytics.employee USING btree (id);
CREATE INDEX _xf_first_visits_customer_22e0181c1c ON analytics.first_visits USING btree (customer);
CREATE INDEX _xf_graded_dept_f8d865441a ON analytics.graded USING btree (dept);
CREATE INDEX _xf_graded_ts_5a1944758f ON analytics.graded USING btree (ts);
CREATE INDEX _xf_people_customer_347428b44a ON analytics.people USING btree (customer);
CREATE INDEX _xf_sales_id_7594b61d85 ON analytics.sales USING btree (id);
CREATE INDEX _xf_sales_ts_6050a1d750 ON analytics.sales USING btree (ts);
CREATE INDEX _xf_accepted_loads_load_id_da43b0ad3e ON analytics_xform.accepted_loads USING btree (load_id);
CREATE INDEX _xf_accepted_loads_source_f7dca0c46d ON analytics_xform.accepted_loads USING btree (source);
CREATE INDEX _xf_aliases_old_id_5b604cfefd ON analytics_xform.aliases USING btree (old_id);
CREATE INDEX _xf_buckets_node_cd6dc72234 ON analytics_xform.buckets USING btree (node);
CREATE INDEX _xf_events_run_id_82f2560ce9 ON analytics_xform.events USING btree (run_id);
CREATE INDEX _xf_exceptions_id_6cf1cf7dd6 ON analytics_xform.exceptions USING btree (id);
CREATE INDEX _xf_exceptions_node_9a870af74b ON analytics_xform.exceptions USING btree (node);
CREATE INDEX _xf_load_copies_load_id_piece_8b7599d598 ON analytics_xform.load_copies USING btree (load_id, piece);
CREATE INDEX _xf_loads_load_id_92bfa2798e ON analytics_xform.loads USING btree (load_id);
CREATE INDEX _xf_loads_source_6acf55542f ON analytics_xform.loads USING btree (source);
CREATE INDEX _xf_nodes_node_6eb761bdc5 ON analytics_xform.nodes USING btree (node);
CREATE INDEX _xf_persons_first_visits_e841e59e3556__xf_person_28477d18c5 ON analytics_xform.persons_first_visits_e841e59e3556 USING btree (_xf_person);
CREATE INDEX _xf_runs_run_id_00290354df ON analytics_xform.runs USING btree (run_id);
CREATE INDEX _xf_steps_node_run_id_73b0bffbf3 ON analytics_xform.steps USING btree (node, run_id);
CREATE INDEX _xf_steps_run_id_2d732521ad ON analytics_xform.steps USING btree (run_id);
CREATE INDEX _xf_subject_coverage_node_a80bc302a0 ON analytics_xform.subject_coverage USING btree (node);
CREATE INDEX _xf_subject_loads_node_266741077c ON analytics_xform.subject_loads USING btree (node);
CREATE INDEX _xf_typed_hr_f287c0e6169b__load_id_7aff1e3124 ON analytics_xform.typed_hr_f287c0e6169b USING btree (_load_id);
CREATE INDEX _xf_typed_merges_a66ee8214a13__load_id_21589044c6 ON analytics_xform.typed_merges_a66ee8214a13 USING btree (_load_id);
CREATE INDEX _xf_typed_visits_ac5ed70aa687__load_id_8b328e5948 ON analytics_xform.typed_visits_ac5ed70aa687 USING btree (_load_id);
CREATE RULE _xf_made AS
    ON DELETE TO analytics.employee_current DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics.employee_events DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics.hr DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics.merges DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics.visited_enriched DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics.visits DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics_xform.records_hr DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics_xform.records_merges DO NOTHING;
CREATE RULE _xf_made AS
    ON DELETE TO analytics_xform.records_visits DO NOTHING;
