-- The warehouse of project/, as the first release of xform built it. Never edit it.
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
CREATE TABLE analytics.doubling (
    enriched_activity_id text,
    enriched_ts timestamp without time zone,
    doubled integer
);
CREATE TABLE analytics.employee (
    id text,
    dept text,
    valid_from timestamp without time zone,
    valid_to timestamp without time zone
);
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
CREATE TABLE analytics.graded (
    dept text,
    ts timestamp without time zone,
    grade integer,
    _record_id text,
    _load_id bigint,
    _file text,
    _row bigint
);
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
CREATE TABLE analytics.sales (
    id integer,
    ts timestamp without time zone,
    total numeric(8,2)
);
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
CREATE TABLE analytics_xform.events (
    run_id bigint,
    node text,
    event text,
    message text,
    created_at timestamp without time zone,
    delivered_at timestamp without time zone
);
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
CREATE TABLE analytics_xform.load_copies (
    load_id bigint,
    piece bigint,
    content text,
    source text
);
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
    reading text
);
CREATE TABLE analytics_xform.meta (
    format_version integer
);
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
    accept_next boolean
);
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
    signature text
);
CREATE TABLE analytics_xform.runs (
    run_id bigint,
    command text,
    caller text,
    status text,
    definition text,
    clock timestamp without time zone,
    started_at timestamp without time zone,
    finished_at timestamp without time zone
);
CREATE TABLE analytics_xform.schedules (
    schedule text,
    done_until timestamp without time zone
);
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
    finished_at timestamp without time zone
);
CREATE TABLE analytics_xform.subject_coverage (
    node text,
    load_id bigint,
    mapping integer,
    scope text,
    period text,
    ts timestamp without time zone,
    fault text
);
CREATE TABLE analytics_xform.subject_loads (
    node text,
    source text,
    load_id bigint,
    snapshot_time timestamp without time zone,
    load_group bigint,
    typed_in text,
    shown boolean
);
INSERT INTO analytics.activity_stream VALUES ('1', '2024-01-05 09:00:00', 'bo', 'bo_old', 'merged', '{}', NULL, NULL, 1, NULL, 'merged', 'alias', NULL);
INSERT INTO analytics.activity_stream VALUES ('1', '2024-01-01 10:00:00.000001', 'ann', 'c1', 'visited', '{"total": null}', NULL, NULL, 1, '2024-01-02 10:00:00', 'visited', 'open', NULL);
INSERT INTO analytics.activity_stream VALUES ('2', '2024-01-02 10:00:00', 'ann', 'c1', 'visited', '{"total": 12.50}', NULL, NULL, 2, NULL, 'visited', 'link', NULL);
INSERT INTO analytics.activity_stream VALUES ('3', '2024-01-03 10:00:00', 'bo', 'c2', 'visited', '{"total": 7.00}', NULL, NULL, 1, NULL, 'visited', 'link', 'bo_old');
INSERT INTO analytics.activity_stream VALUES ('4', '2024-01-04 10:00:00', NULL, 'c3', 'visited', '{"total": null}', NULL, NULL, 1, NULL, 'visited', 'open', NULL);
INSERT INTO analytics.doubling VALUES ('1', '2024-01-01 10:00:00.000001', NULL);
INSERT INTO analytics.doubling VALUES ('2', '2024-01-02 10:00:00', 25);
INSERT INTO analytics.doubling VALUES ('3', '2024-01-03 10:00:00', 14);
INSERT INTO analytics.doubling VALUES ('4', '2024-01-04 10:00:00', NULL);
INSERT INTO analytics.employee VALUES ('ann', 'sales', '2024-01-01 00:00:00', '2024-02-01 00:00:00');
INSERT INTO analytics.employee VALUES ('ann', 'it', '2024-02-01 00:00:00', NULL);
INSERT INTO analytics.employee VALUES ('bo', 'it', '2024-01-01 00:00:00', NULL);
INSERT INTO analytics.first_visits VALUES (NULL, '2024-01-04 10:00:00', NULL);
INSERT INTO analytics.first_visits VALUES ('ann', '2024-01-01 10:00:00.000001', 12.50);
INSERT INTO analytics.first_visits VALUES ('bo', '2024-01-03 10:00:00', NULL);
INSERT INTO analytics.graded VALUES ('sales', '2024-01-01 00:00:00', 1, 'ann', 1, 'data/hr_2024-01-01.csv', 1);
INSERT INTO analytics.graded VALUES ('it', '2024-01-01 00:00:00', 2, 'bo', 1, 'data/hr_2024-01-01.csv', 2);
INSERT INTO analytics.graded VALUES ('it', '2024-02-01 00:00:00', 1, 'ann', 2, 'data/hr_2024-02-01.csv', 1);
INSERT INTO analytics.graded VALUES ('it', '2024-02-01 00:00:00', 2, 'bo', 2, 'data/hr_2024-02-01.csv', 2);
INSERT INTO analytics.people VALUES ('bo', 2);
INSERT INTO analytics.people VALUES ('ann', 2);
INSERT INTO analytics.sales VALUES (2, '2024-01-02 10:00:00', 12.50);
INSERT INTO analytics.sales VALUES (3, '2024-01-03 10:00:00', 7.00);
INSERT INTO analytics_xform.accepted_loads VALUES (1, 'hr', 'data/hr_2024-01-01.csv', '2024-01-01 00:00:00', '2024-02-15 00:00:00', 3, 1, true, false, false, 1, 'typed_hr_f287c0e6169b', 1, true);
INSERT INTO analytics_xform.accepted_loads VALUES (2, 'hr', 'data/hr_2024-02-01.csv', '2024-02-01 00:00:00', '2024-02-15 00:00:00', 3, 1, true, false, false, 2, 'typed_hr_f287c0e6169b', 1, true);
INSERT INTO analytics_xform.accepted_loads VALUES (3, 'merges', 'data/merges.csv', '2024-02-15 00:00:00', '2024-02-15 00:00:00', 1, 0, true, false, false, 3, 'typed_merges_a66ee8214a13', 1, true);
INSERT INTO analytics_xform.accepted_loads VALUES (4, 'visits', 'data/visits_1.csv', '2024-02-15 00:00:00', '2024-02-15 00:00:00', 4, 0, true, false, false, 4, 'typed_visits_ac5ed70aa687', 1, true);
INSERT INTO analytics_xform.aliases VALUES ('activity_stream', 'bo_old', 'bo');
INSERT INTO analytics_xform.events VALUES (1, 'hr', 'exceptions', 'new exceptions: 1', '2024-02-15 00:00:00', NULL);
INSERT INTO analytics_xform.exceptions VALUES (1, 'hr', 'hr', '', 'cy', 'open', NULL, NULL, 'column grade: "high" is not a number', 'grade', 'high', '{"dept":"it","grade":"high","id":"cy","site":"Lima"}', 'a537d3b76d24555a2123148c9f1befdd', 2, 3, 2, 2, '2024-02-15 00:00:00', '2024-02-15 00:00:00', 'data/hr_2024-01-01.csv', 'data/hr_2024-02-01.csv');
INSERT INTO analytics_xform.load_copies VALUES (1, 0, 'KLUv/QAACQIAaWQsZGVwdCxncmFkZSxzaXRlCmFubixzYWxlcywxLE9zbG8KYm8saXQsMixMaW1hCmN5LGl0LGhpZ2gsTGltYQo=', 'hr');
INSERT INTO analytics_xform.load_copies VALUES (2, 0, 'KLUv/QAA8QEAaWQsZGVwdCxncmFkZSxzaXRlCmFubixpdCwxLE9zbG8KYm8saXQsMixMaW1hCmN5LGl0LGhpZ2gsTGltYQo=', 'hr');
INSERT INTO analytics_xform.load_copies VALUES (3, 0, 'KLUv/QAA0QEAaWQsdHMsb2xkX2VtYWlsLG5ld19lbWFpbAoxLDIwMjQtMDEtMDUgMDk6MDA6MDAsYm9fb2xkLGJvCg==', 'merges');
INSERT INTO analytics_xform.load_copies VALUES (4, 0, 'KLUv/QAA/QIAEsYSFpCHAk/5Nwv8zQ4MEVuU0u8nP4MGGgfXFmPOJoIqloMkFEs5Bwi+RYH6VMRrn3rbNrGPfXzAPe5h0NgfQy1b2UIGosQqZKYeWtUKBgDACEjtCoxg1K5FFcFlU1A=', 'visits');
INSERT INTO analytics_xform.loads VALUES (1, 'hr', 'landed', 'data/hr_2024-01-01.csv', 'ef62c4cfd8766bdb594e52497f4a3bab950e110eb24d1ed0c192a553dbdb89d6', '2024-01-01 00:00:00', false, '2026-12-25 22:30:16.932495', '2024-02-15 00:00:00', 1, 3, 1, false, false, NULL, 'typed_hr_f287c0e6169b', '{"size":65}');
INSERT INTO analytics_xform.loads VALUES (2, 'hr', 'landed', 'data/hr_2024-02-01.csv', '50b158b2875db3437f937daa794da2cce9c1c46bce7c453cbff63ea0243cd6d5', '2024-02-01 00:00:00', false, '2026-12-25 22:30:16.932495', '2024-02-15 00:00:00', 1, 3, 1, false, false, NULL, 'typed_hr_f287c0e6169b', '{"size":62}');
INSERT INTO analytics_xform.loads VALUES (3, 'merges', 'landed', 'data/merges.csv', 'ff78038d9d05e8e27772dce86b2822684bedb82a2e831c09e2920e39013835d8', '2024-02-15 00:00:00', false, '2026-12-25 22:30:16.932495', '2024-02-15 00:00:00', 3, 1, 0, false, false, NULL, 'typed_merges_a66ee8214a13', '{"size":58}');
INSERT INTO analytics_xform.loads VALUES (4, 'visits', 'landed', 'data/visits_1.csv', '0e99ffed5cfc616a6a134b51675e7c5815e0c51efa0a13c0d6bdae3fb4aa6460', '2024-02-15 00:00:00', false, '2026-12-25 22:30:16.932495', '2024-02-15 00:00:00', 4, 4, 0, false, false, NULL, 'typed_visits_ac5ed70aa687', '{"size":158}');
INSERT INTO analytics_xform.meta VALUES (1);
INSERT INTO analytics_xform.nodes VALUES ('hr', 'source', 'e3b0c44298fc1c149afbf4c8996fb924', 'be73c6a75cddb19baafe6be900f9ae99', '[]', 4, NULL, NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('merges', 'source', 'e3b0c44298fc1c149afbf4c8996fb924', 'fb29d88b781ffce5bb0bd8c13574de0e', '[]', 1, NULL, NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('visits', 'source', 'e3b0c44298fc1c149afbf4c8996fb924', '631d6f68a4972373f7ea3268364e5ac0', '[]', 4, NULL, NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('employee', 'subject', '2cab709c6e7c3e065a309e306a855651', 'cc454a94014a3ce1966af63ab33c1bc0', '[]', 3, NULL, NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('graded', 'event', 'c355c3197e7f60052834d8f0f6a003b0', '349c7fef03818372b10c9c12d3726fd3', '[]', 4, NULL, NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('doubling', 'enrichment', 'b8051b5db50e544ab07bb583efebb697', '8181e27e59c883e52be64864adb50a95', '[{"name":"enriched_activity_id","kind":"text"},{"name":"enriched_ts","kind":"timestamp"},{"name":"doubled","kind":"integer"}]', 4, '2024-01-04 10:00:00', NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('sales', 'table', 'ef0e4e37998501cf196f95b1d0fa24c4', '265e1a3e9d031e820b4b64e30a82f69d', '[{"name":"id","kind":"integer"},{"name":"ts","kind":"timestamp"},{"name":"total","kind":"decimal","precision":8,"scale":2}]', 2, '2024-01-03 10:00:00', NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('merged', 'activity', '3f858274dc5e9f489265f5b9d91ddc30', 'af306045f71170f9dc5af1f385378e02', '[{"name":"activity_id","kind":"text"},{"name":"ts","kind":"timestamp"},{"name":"anonymous_customer_id","kind":"text"},{"name":"customer","kind":"text"}]', 1, '2024-01-05 09:00:00', NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('visited', 'activity', '18d1395286df1727a0c96870fd435927', 'f0ab74163baeac8653275423cbfcc6fc', '[{"name":"activity_id","kind":"text"},{"name":"ts","kind":"timestamp"},{"name":"customer","kind":"text"},{"name":"anonymous_customer_id","kind":"text"},{"name":"feature_total","kind":"decimal","precision":8,"scale":2}]', 4, '2024-01-04 10:00:00', NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('first_visits', 'dataset', 'a1dc6e62f457f70f20a2982cf9b6e0cc', 'a325ad1ba74ef843ffb3f0393ad17366', '[{"name":"customer","kind":"text"},{"name":"ts","kind":"timestamp"},{"name":"later_total","kind":"decimal"}]', 3, NULL, NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.nodes VALUES ('people', 'customer', 'ceb2c2911e6d421b92f1a9ea2904b1ac', '60ee99ec9be183d1018192826819f2c0', '[{"name":"customer","kind":"text"},{"name":"activities","kind":"bigint"}]', 2, NULL, NULL, true, 1, NULL, false, NULL, false);
INSERT INTO analytics_xform.relations VALUES ('analytics_xform', 'records_hr', 'hr', 'view', '79b7763ff122feb8e484f7cc');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'hr', 'hr', 'view', '3a9baaf5e77932532afcc8bd');
INSERT INTO analytics_xform.relations VALUES ('analytics_xform', 'records_merges', 'merges', 'view', '0d8b6e1bc8876752ed52c805');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'merges', 'merges', 'view', '5021b73728e3f5ee77bbab6d');
INSERT INTO analytics_xform.relations VALUES ('analytics_xform', 'records_visits', 'visits', 'view', '7c3f5d807625aa9735d5c5b4');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'visits', 'visits', 'view', '278f7f827ca360cfb1fe3303');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'employee', 'employee', 'table', 'b4aacbb95dc0f6a76622a1ba');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'employee_current', 'employee', 'view', 'e7d2d50b9d69e939234a0624');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'employee_events', 'employee', 'view', 'c3b7b5862fae186054f8f0f1');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'graded', 'graded', 'table', '84c69b64746523dddabc3366');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'doubling', 'doubling', 'table', 'de4498c0cb6d379780206bd6');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'sales', 'sales', 'table', '93d42a35b55ccbb01c2d6a44');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'activity_stream', '', 'stream', 'identity_window=30m0s');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'activity_stream', 'merged', 'rows', '');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'activity_stream', 'visited', 'rows', '');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'visited_enriched', 'visited', 'view', '598e650d62078b0b1aeb4864');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'first_visits', 'first_visits', 'table', 'cdb5d74a24de7fd4b5b08f1f');
INSERT INTO analytics_xform.relations VALUES ('analytics', 'people', 'people', 'table', '9e77c3038176ea3736976535');
INSERT INTO analytics_xform.runs VALUES (1, 'run', 'cli', 'ok', '7f3d23d3f8255741d5e7e76334868231a1946db1ba5d3250e4673a1b5bf89d7e', '2024-02-15 00:00:00', '2026-12-25 22:30:17.111654', '2026-12-25 22:30:17.806025');
INSERT INTO analytics_xform.steps VALUES (1, 'hr', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.219628', '2026-12-25 22:30:17.269431');
INSERT INTO analytics_xform.steps VALUES (1, 'merges', 'first_build', 'ok', NULL, NULL, 1, 0, 0, 1, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.319744', '2026-12-25 22:30:17.339965');
INSERT INTO analytics_xform.steps VALUES (1, 'visits', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.371028', '2026-12-25 22:30:17.380294');
INSERT INTO analytics_xform.steps VALUES (1, 'employee', 'first_build', 'ok', NULL, NULL, 3, 0, 0, 3, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.41244', '2026-12-25 22:30:17.487407');
INSERT INTO analytics_xform.steps VALUES (1, 'graded', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.543123', '2026-12-25 22:30:17.59968');
INSERT INTO analytics_xform.steps VALUES (1, 'doubling', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.620243', '2026-12-25 22:30:17.632044');
INSERT INTO analytics_xform.steps VALUES (1, 'sales', 'first_build', 'ok', NULL, NULL, 2, 0, 0, 2, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.661725', '2026-12-25 22:30:17.665223');
INSERT INTO analytics_xform.steps VALUES (1, 'merged', 'first_build', 'ok', NULL, NULL, 1, 0, 0, 1, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.679239', '2026-12-25 22:30:17.723224');
INSERT INTO analytics_xform.steps VALUES (1, 'visited', 'first_build', 'ok', NULL, NULL, 4, 0, 0, 4, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.687039', '2026-12-25 22:30:17.723231');
INSERT INTO analytics_xform.steps VALUES (1, 'first_visits', 'first_build', 'ok', NULL, NULL, 3, 0, 0, 3, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.769129', '2026-12-25 22:30:17.776676');
INSERT INTO analytics_xform.steps VALUES (1, 'people', 'first_build', 'ok', NULL, NULL, 2, 0, 0, 2, false, '2024-02-15 00:00:00', '2026-12-25 22:30:17.783403', '2026-12-25 22:30:17.791177');
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 1, 1, '', NULL, '2024-01-01 00:00:00', NULL);
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 1, 1, '', NULL, '2024-01-01 00:00:00', 'value');
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 2, 1, '', NULL, '2024-02-01 00:00:00', NULL);
INSERT INTO analytics_xform.subject_coverage VALUES ('employee', 2, 1, '', NULL, '2024-02-01 00:00:00', 'value');
INSERT INTO analytics_xform.subject_loads VALUES ('employee', 'hr', 1, '2024-01-01 00:00:00', 1, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('employee', 'hr', 2, '2024-02-01 00:00:00', 2, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('graded', 'hr', 1, '2024-01-01 00:00:00', 1, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.subject_loads VALUES ('graded', 'hr', 2, '2024-02-01 00:00:00', 2, 'typed_hr_f287c0e6169b', false);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (1, 1, NULL, NULL, NULL, NULL, 'ann', 'sales', 1);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (1, 2, NULL, NULL, NULL, NULL, 'bo', 'it', 2);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (1, 3, 'column grade: "high" is not a number', 'grade', 'high', '{"dept":"it","grade":"high","id":"cy","site":"Lima"}', 'cy', 'it', NULL);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (2, 1, NULL, NULL, NULL, NULL, 'ann', 'it', 1);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (2, 2, NULL, NULL, NULL, NULL, 'bo', 'it', 2);
INSERT INTO analytics_xform.typed_hr_f287c0e6169b VALUES (2, 3, 'column grade: "high" is not a number', 'grade', 'high', '{"dept":"it","grade":"high","id":"cy","site":"Lima"}', 'cy', 'it', NULL);
INSERT INTO analytics_xform.typed_merges_a66ee8214a13 VALUES (3, 1, NULL, NULL, NULL, NULL, 1, '2024-01-05 09:00:00', 'bo_old', 'bo');
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 1, NULL, NULL, NULL, NULL, 1, '2024-01-01 10:00:00.000001', 'c1', NULL, NULL);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 2, NULL, NULL, NULL, NULL, 2, '2024-01-02 10:00:00', 'c1', 'ann', 12.50);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 3, NULL, NULL, NULL, NULL, 3, '2024-01-03 10:00:00', 'c2', 'bo_old', 7.00);
INSERT INTO analytics_xform.typed_visits_ac5ed70aa687 VALUES (4, 4, NULL, NULL, NULL, NULL, 4, '2024-01-04 10:00:00', 'c3', NULL, NULL);
CREATE INDEX _xf_activity_stream__transformation_ts_da683f8d72 ON analytics.activity_stream USING btree (_transformation, ts);
CREATE INDEX _xf_activity_stream_activity_id_ddeb09923e ON analytics.activity_stream USING btree (activity_id);
CREATE INDEX _xf_activity_stream_anonymous_customer_id_ccd90176d8 ON analytics.activity_stream USING btree (anonymous_customer_id);
CREATE INDEX _xf_activity_stream_customer_activity_ebf43c4b36 ON analytics.activity_stream USING btree (customer, activity);
CREATE INDEX _xf_doubling_enriched_activity_id_2a51de5d79 ON analytics.doubling USING btree (enriched_activity_id);
CREATE INDEX _xf_doubling_enriched_ts_2b0f0899df ON analytics.doubling USING btree (enriched_ts);
CREATE INDEX _xf_employee_id_f95a8130e4 ON analytics.employee USING btree (id);
CREATE INDEX _xf_graded_dept_f8d865441a ON analytics.graded USING btree (dept);
CREATE INDEX _xf_graded_ts_5a1944758f ON analytics.graded USING btree (ts);
CREATE INDEX _xf_people_customer_347428b44a ON analytics.people USING btree (customer);
CREATE INDEX _xf_sales_id_7594b61d85 ON analytics.sales USING btree (id);
CREATE INDEX _xf_sales_ts_6050a1d750 ON analytics.sales USING btree (ts);
CREATE INDEX _xf_accepted_loads_load_id_da43b0ad3e ON analytics_xform.accepted_loads USING btree (load_id);
CREATE INDEX _xf_accepted_loads_source_f7dca0c46d ON analytics_xform.accepted_loads USING btree (source);
CREATE INDEX _xf_aliases_old_id_5b604cfefd ON analytics_xform.aliases USING btree (old_id);
CREATE INDEX _xf_events_run_id_82f2560ce9 ON analytics_xform.events USING btree (run_id);
CREATE INDEX _xf_exceptions_id_6cf1cf7dd6 ON analytics_xform.exceptions USING btree (id);
CREATE INDEX _xf_exceptions_node_9a870af74b ON analytics_xform.exceptions USING btree (node);
CREATE INDEX _xf_load_copies_load_id_piece_8b7599d598 ON analytics_xform.load_copies USING btree (load_id, piece);
CREATE INDEX _xf_loads_load_id_92bfa2798e ON analytics_xform.loads USING btree (load_id);
CREATE INDEX _xf_loads_source_6acf55542f ON analytics_xform.loads USING btree (source);
CREATE INDEX _xf_nodes_node_6eb761bdc5 ON analytics_xform.nodes USING btree (node);
CREATE INDEX _xf_runs_run_id_00290354df ON analytics_xform.runs USING btree (run_id);
CREATE INDEX _xf_steps_node_run_id_73b0bffbf3 ON analytics_xform.steps USING btree (node, run_id);
CREATE INDEX _xf_steps_run_id_2d732521ad ON analytics_xform.steps USING btree (run_id);
CREATE INDEX _xf_subject_coverage_node_a80bc302a0 ON analytics_xform.subject_coverage USING btree (node);
CREATE INDEX _xf_subject_loads_node_266741077c ON analytics_xform.subject_loads USING btree (node);
CREATE INDEX _xf_typed_hr_f287c0e6169b__load_id_7aff1e3124 ON analytics_xform.typed_hr_f287c0e6169b USING btree (_load_id);
CREATE INDEX _xf_typed_merges_a66ee8214a13__load_id_21589044c6 ON analytics_xform.typed_merges_a66ee8214a13 USING btree (_load_id);
CREATE INDEX _xf_typed_visits_ac5ed70aa687__load_id_8b328e5948 ON analytics_xform.typed_visits_ac5ed70aa687 USING btree (_load_id);
