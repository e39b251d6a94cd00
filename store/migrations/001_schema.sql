-- Times are milliseconds, and NULL when unknown. Outcomes, verdicts and states are the numbers of
-- the enums in lapwing.proto.
--
-- This serves both databases: store/postgres.c translates the names of the types.

-- The highest ids that readers may know of. Unlike a sequence, a row is part of a snapshot.
CREATE TABLE high_marks (
    name TEXT NOT NULL PRIMARY KEY,
    id INTEGER NOT NULL
);

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    last_number INTEGER NOT NULL DEFAULT 0, -- numbers are never used twice
    run_count INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    number INTEGER NOT NULL,
    uid TEXT NOT NULL, -- chosen by the agent, so that a resend is stored once
    checksum INTEGER NOT NULL, -- of the body
    received_at INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    partial INTEGER NOT NULL, -- it does only a small part of the series' work
    outcome INTEGER NOT NULL,
    started_at INTEGER,
    duration INTEGER,
    step_count INTEGER NOT NULL,
    branch TEXT,
    commit_id TEXT,
    job_url TEXT,
    counts INTEGER NOT NULL, -- it is evidence of a change: a good run of this level, and no trial
    in_baseline INTEGER NOT NULL,
    left_out TEXT, -- why it did not join the baseline when it arrived
    pinned INTEGER NOT NULL DEFAULT 0,
    excluded INTEGER NOT NULL DEFAULT 0,
    verdict INTEGER NOT NULL,
    reason TEXT NOT NULL,
    judged_against TEXT NOT NULL, -- the numbers of the baseline's runs, with spaces between
    UNIQUE (series_id, number),
    UNIQUE (series_id, uid)
);

-- The columns after `number` let a series' history be read without its rows, which lie far apart.
CREATE INDEX runs_in_baseline ON runs (series_id, kind, partial, number, excluded, checksum, verdict)
    WHERE in_baseline = 1;
CREATE INDEX runs_counted ON runs (series_id, kind, number, excluded, checksum, verdict)
    WHERE counts = 1;
CREATE INDEX runs_pinned ON runs (series_id, kind, number, excluded, checksum, verdict)
    WHERE pinned = 1;

-- Apart from runs, so that listing them reads few pages.
CREATE TABLE run_bodies (
    run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    body BLOB NOT NULL -- a zstd frame of a Run message
);

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    run_kind INTEGER NOT NULL,
    step_key TEXT,
    state INTEGER NOT NULL,
    first_run INTEGER NOT NULL,
    opened_run INTEGER NOT NULL,
    closed_run INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    usual_time INTEGER,
    slow_time INTEGER,
    cost INTEGER,
    reason TEXT NOT NULL,
    good_commit TEXT,
    slow_commit TEXT,
    note TEXT
);

CREATE INDEX alerts_by_series ON alerts (series_id, state);

-- Every change of an alert's state. The id is a follower's cursor.
CREATE TABLE alert_events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    alert_id INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    state INTEGER NOT NULL,
    closed_run INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    note TEXT
);

CREATE INDEX alert_events_by_alert ON alert_events (alert_id);

-- Steps that agents reported while their runs were going, so that each is announced once.
CREATE TABLE overdue_steps (
    id INTEGER PRIMARY KEY,
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    run_uid TEXT NOT NULL,
    step_key TEXT NOT NULL,
    running_time INTEGER NOT NULL,
    usual_time INTEGER NOT NULL,
    branch TEXT,
    job_url TEXT,
    reported_at INTEGER NOT NULL,
    UNIQUE (series_id, run_uid, step_key)
);

-- Notifications that no receiver has taken yet. Each receiver gets its own in the order of id.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    receiver TEXT NOT NULL, -- its name, never its URL
    uid TEXT NOT NULL, -- the same on every try
    alert_id INTEGER REFERENCES alerts ON DELETE CASCADE,
    -- With neither an alert nor this, it repeats all the alerts that are firing.
    overdue_id INTEGER REFERENCES overdue_steps ON DELETE CASCADE,
    state INTEGER NOT NULL, -- this and the next three are the alert's, as it was then
    closed_run INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    note TEXT,
    held_until INTEGER NOT NULL DEFAULT 0, -- the end of a lease, or of a Retry-After
    holder INTEGER NOT NULL DEFAULT 0 -- the server that took the last lease
);

CREATE INDEX outbox_by_receiver ON outbox (receiver, id);

-- A revoked token's row stays: a database with no rows here is open to all.
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE, -- SHA-256 of the secret, in hexadecimal
    roles INTEGER NOT NULL, -- bits: 1 submit, 2 read, 4 admin
    series TEXT NOT NULL, -- patterns, with spaces between
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
);

CREATE UNIQUE INDEX tokens_by_name ON tokens (name) WHERE revoked_at IS NULL;
