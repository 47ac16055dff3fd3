-- Times are milliseconds since 1970. `noted_ms` is the console's own clock, and decides expiry.

CREATE TABLE secret (value BLOB NOT NULL);

-- The last message that was read from each partition.
CREATE TABLE positions (
    topic TEXT, part INTEGER, offset INTEGER NOT NULL, timestamp_ms INTEGER NOT NULL,
    PRIMARY KEY (topic, part)
) WITHOUT ROWID;

-- Incident events that are yet to be published.
CREATE TABLE outbox (number INTEGER PRIMARY KEY AUTOINCREMENT, camera TEXT NOT NULL, event BLOB NOT NULL);

-- Enough of each result to know a duplicate, and what the neighbours of a frame showed.
-- `frame`, `opinion` and `stream` are hashes. Only frames of a continuous view have a stream.
CREATE TABLE results (
    frame INTEGER NOT NULL UNIQUE, opinion INTEGER NOT NULL, noted_ms INTEGER NOT NULL,
    stream INTEGER, place INTEGER, sequence INTEGER, faults TEXT
);
CREATE INDEX results_in_order ON results (stream, place) WHERE stream IS NOT NULL;

-- Whole results, compressed, of the frames that open an incident or may yet do so.
CREATE TABLE records (opinion INTEGER PRIMARY KEY, noted_ms INTEGER NOT NULL, spare INTEGER NOT NULL, result BLOB NOT NULL);
CREATE INDEX spare_records ON records (noted_ms) WHERE spare;

-- Their pictures, where there is no store.
CREATE TABLE pictures (
    opinion INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    frame_id TEXT NOT NULL, name TEXT NOT NULL, data BLOB NOT NULL,
    UNIQUE (frame_id, name) ON CONFLICT IGNORE
);
CREATE INDEX pictures_of_record ON pictures (opinion);

CREATE TABLE incidents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, noted_ms INTEGER NOT NULL,
    camera TEXT NOT NULL, source TEXT NOT NULL, station TEXT NOT NULL, station_version TEXT NOT NULL,
    tags TEXT NOT NULL, kinds TEXT NOT NULL, message TEXT NOT NULL, gist TEXT NOT NULL,
    alarm_ids TEXT NOT NULL,
    frame_id TEXT, opinion INTEGER, frames INTEGER NOT NULL,
    opened_ms INTEGER NOT NULL, closed_ms INTEGER,
    review TEXT NOT NULL DEFAULT 'new', reviewed_ms INTEGER, reviewed_by TEXT NOT NULL DEFAULT ''
);
CREATE INDEX incidents_by_time ON incidents (opened_ms);
CREATE INDEX incidents_by_camera ON incidents (camera, opened_ms);
CREATE INDEX incidents_by_review ON incidents (review, opened_ms);
CREATE INDEX incidents_by_arrival ON incidents (review, number);
CREATE INDEX open_incidents ON incidents (closed_ms IS NULL, opened_ms);
CREATE INDEX incidents_by_record ON incidents (opinion);
CREATE TRIGGER drop_record AFTER DELETE ON incidents BEGIN
    DELETE FROM records WHERE opinion = old.opinion
        AND NOT EXISTS (SELECT 1 FROM incidents WHERE opinion = old.opinion);
END;

-- What incidents are searched by, as `kind:oversize`, `tag:batch=7` and `tag:7`.
CREATE TABLE labels (
    label TEXT, opened_ms INTEGER, incident INTEGER REFERENCES incidents ON DELETE CASCADE,
    PRIMARY KEY (label, opened_ms, incident) ON CONFLICT IGNORE
) WITHOUT ROWID;
CREATE INDEX labels_of_incident ON labels (incident);

-- One fault, for as long as it stays in view. `first` and `last` are places in the stream, and
-- `shown` is that of the frame that its incident has as evidence.
CREATE TABLE runs (
    number INTEGER PRIMARY KEY, incident INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
    stream INTEGER NOT NULL, fault TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
    shown INTEGER NOT NULL, frames INTEGER NOT NULL, x_px REAL, y_px REAL,
    noted_ms INTEGER NOT NULL, ended INTEGER NOT NULL
);
CREATE INDEX runs_in_order ON runs (stream, last);
CREATE INDEX runs_of_incident ON runs (incident);
CREATE INDEX open_runs ON runs (stream) WHERE NOT ended;

-- Each camera's latest result.
CREATE TABLE cameras (
    name TEXT PRIMARY KEY, captured_ms INTEGER NOT NULL, noted_ms INTEGER NOT NULL,
    frame_id TEXT NOT NULL, station TEXT NOT NULL, verdict TEXT NOT NULL, message TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX cameras_by_time ON cameras (noted_ms);

-- Sums for each bar of each period that the trends show.
CREATE TABLE tallies (
    span_s INTEGER, start_s INTEGER, camera TEXT, station TEXT,
    frames INTEGER NOT NULL, failed INTEGER NOT NULL, unreadable INTEGER NOT NULL, objects INTEGER NOT NULL,
    PRIMARY KEY (span_s, start_s, camera, station)
) WITHOUT ROWID;
CREATE TABLE lengths (
    span_s INTEGER, start_s INTEGER, camera TEXT, station TEXT, label TEXT, unit TEXT,
    count INTEGER NOT NULL, bins BLOB NOT NULL,
    PRIMARY KEY (span_s, start_s, camera, station, label, unit)
) WITHOUT ROWID;
CREATE TABLE book_faults (
    span_s INTEGER, start_s INTEGER, camera TEXT, station TEXT, signature INTEGER, kind TEXT,
    count INTEGER NOT NULL,
    PRIMARY KEY (span_s, start_s, camera, station, signature, kind)
) WITHOUT ROWID;
