-- Runs, alerts and change points are the truth about a series, and its tracks follow from its runs.

-- Both are random. The first changes with all but a new run; the second when tracks must be rebuilt.
ALTER TABLE series ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE series ADD COLUMN epoch INTEGER NOT NULL DEFAULT 0;
-- When the newest run that counts was first sent. One that was spooled before that is late.
ALTER TABLE series ADD COLUMN sent_at INTEGER NOT NULL DEFAULT 0;
UPDATE series SET sent_at = coalesce(
    (SELECT max(received_at) FROM runs WHERE series_id = series.id AND counts = 1), 0);

-- Whether a run is in the baseline now follows from the alerts.
DROP INDEX runs_in_baseline;
ALTER TABLE runs DROP COLUMN in_baseline;
-- The pull request or branch of a run that was only tried against the baseline.
ALTER TABLE runs ADD COLUMN trial TEXT;
-- A hash of its baseline's times. Where there is one, judged_against holds only the pinned runs.
ALTER TABLE runs ADD COLUMN baseline_hash INTEGER;
CREATE INDEX runs_of_trial ON runs (series_id, trial, number) WHERE trial IS NOT NULL;

CREATE TABLE saved_tracks (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    kind INTEGER NOT NULL,
    body BLOB NOT NULL, -- a SavedTracks message: only a cache
    PRIMARY KEY (series_id, kind)
);

ALTER TABLE alerts ADD COLUMN present_time INTEGER;
ALTER TABLE alerts ADD COLUMN present_run INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alerts ADD COLUMN last_slow_run INTEGER NOT NULL DEFAULT 0;
-- Three usual runs resolved an alert.
UPDATE alerts SET present_time = CASE WHEN state = 2 THEN usual_time ELSE slow_time END,
    present_run = CASE WHEN state = 2 THEN closed_run ELSE opened_run END,
    last_slow_run = CASE WHEN state = 2 THEN closed_run - 3 ELSE 0 END;

CREATE TABLE change_points (
    id INTEGER PRIMARY KEY,
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    run_kind INTEGER NOT NULL,
    alert_id INTEGER REFERENCES alerts ON DELETE CASCADE, -- NULL if it simply became usual
    step_key TEXT, -- NULL for the run's total, and empty for its idle time
    first_run INTEGER NOT NULL,
    found_run INTEGER NOT NULL,
    time_before INTEGER, -- NULL for a new step
    time_after INTEGER NOT NULL,
    cost INTEGER NOT NULL
);

CREATE INDEX change_points_by_series ON change_points (series_id, run_kind, found_run);
CREATE INDEX change_points_by_alert ON change_points (alert_id);

INSERT INTO change_points (series_id, run_kind, alert_id, step_key, first_run, found_run,
        time_before, time_after, cost)
    SELECT series_id, run_kind, id, step_key, first_run, opened_run, usual_time, slow_time,
        coalesce(cost, slow_time - coalesce(usual_time, 0))
    FROM alerts WHERE slow_time IS NOT NULL AND reason NOT LIKE '% was over its budget of %'
    ORDER BY id;

-- What happened to an alert, and who did it. The actions are those of lapwing.proto.
CREATE TABLE alert_entries (
    alert_id INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    place INTEGER NOT NULL,
    made_at INTEGER NOT NULL,
    action INTEGER NOT NULL,
    actor TEXT,
    note TEXT,
    PRIMARY KEY (alert_id, place)
);

-- An alert passed its states in the order of their numbers, and kept a note until it got another.
INSERT INTO alert_entries SELECT id, 0, opened_at, 0, NULL, NULL FROM alerts;
INSERT INTO alert_entries SELECT alert_id, 1, min(changed_at), 1, NULL, min(note)
    FROM alert_events WHERE state = 1 GROUP BY alert_id;
INSERT INTO alert_entries SELECT a.id, a.state, a.changed_at, a.state, NULL, nullif(a.note, e.note)
    FROM alerts a LEFT JOIN alert_entries e ON e.alert_id = a.id AND e.place = 1
    WHERE a.state > 1 OR (a.state = 1 AND e.alert_id IS NULL);

-- These two show an alert as it was: with its entries up to this place.
ALTER TABLE alert_events ADD COLUMN last_entry INTEGER NOT NULL DEFAULT 0;
ALTER TABLE alert_events ADD COLUMN present_time INTEGER;
ALTER TABLE outbox ADD COLUMN last_entry INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN present_time INTEGER;
UPDATE alert_events SET last_entry = state,
    present_time = (SELECT CASE WHEN alert_events.state = 2 THEN usual_time ELSE slow_time END
        FROM alerts WHERE id = alert_events.alert_id);
UPDATE outbox SET last_entry = state,
    present_time = (SELECT CASE WHEN outbox.state = 2 THEN usual_time ELSE slow_time END
        FROM alerts WHERE id = outbox.alert_id);

-- A run's date is its start, or else its arrival.
CREATE INDEX runs_by_date ON runs (series_id, (coalesce(started_at, received_at)));

-- Which pull request or branch these were is not known.
UPDATE runs SET trial = 'earlier'
    WHERE left_out = 'it is a pull request' OR left_out LIKE '% baseline branches';

-- The date of its first slow run, and the first alert of its incident, unless it is that itself.
ALTER TABLE alerts ADD COLUMN onset_at INTEGER;
ALTER TABLE alerts ADD COLUMN incident INTEGER;
UPDATE alerts SET onset_at = coalesce((SELECT coalesce(started_at, received_at) FROM runs
    WHERE series_id = alerts.series_id AND number = alerts.first_run), opened_at);
CREATE INDEX alerts_by_onset ON alerts (onset_at);
CREATE INDEX alerts_by_incident ON alerts ((coalesce(incident, id)));
-- It goes out together with the others of its incident.
ALTER TABLE outbox ADD COLUMN digest INTEGER NOT NULL DEFAULT 0;

-- How long a hold was meant to last, so that it can be mended after the clock has stepped back.
ALTER TABLE outbox ADD COLUMN held_for INTEGER NOT NULL DEFAULT 0;
-- A Retry-After was obeyed for an hour at most.
UPDATE outbox SET held_for = 3600000 WHERE held_until > 0;

-- A server could not read its steps. It gives no readings until it is restored.
ALTER TABLE runs ADD COLUMN damaged INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_damaged ON runs (series_id) WHERE damaged = 1;

-- Agents derive a run's id from its series' name, and a spooled run holds the name that it was given.
CREATE TABLE former_names (
    series_id INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    name TEXT NOT NULL,
    renamed_at INTEGER NOT NULL,
    PRIMARY KEY (series_id, name)
);

CREATE INDEX former_names_by_name ON former_names (name, renamed_at);
