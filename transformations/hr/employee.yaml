kind: source
name: hr_staff
description: The payroll system's list of staff, exported on the first of each month.
files: transformations/hr/data/staff_*.csv
mode: append
snapshot_time: filename
columns:
  emp_no: text
  department: text
  job_code: text
  hours: integer
---
kind: source
name: hr_jobs
description: The titles of the job codes, exported when one changes.
files: transformations/hr/data/jobs_*.csv
snapshot_time: filename
columns:
  job_code: text
  title: text
---
kind: subject
name: employee
description: Who worked in the shop, when, and as what.
tags: [hr]
key: emp_no
columns: {department: text, job_code: text, job_title: text, fte: double}
mappings:
  - source: hr_staff
    file_type: temporal
    date: _snapshot_time
    columns: {department: department, job_code: job_code, fte: hours / 40.0}
  - source: hr_jobs
    type: lookup
    file_type: temporal
    match: job_code
    key: job_code
    date: _snapshot_time
    columns: {job_title: title}
