CREATE TABLE entries (name TEXT PRIMARY KEY, value BLOB NOT NULL);

-- Rows are appended in the order of discovery, so one page's links share a few disk pages.
CREATE TABLE links (
    key INTEGER NOT NULL UNIQUE, url TEXT, depth INTEGER, referrer TEXT, priority REAL,
    evidence BLOB, status INTEGER, trap_group INTEGER, flags INTEGER, tries INTEGER, hops INTEGER,
    request TEXT, reward REAL
);
CREATE INDEX queue ON links (status, priority);

CREATE TABLE hosts (
    host TEXT PRIMARY KEY, leased INTEGER DEFAULT 0, delay REAL DEFAULT 0, ready_at REAL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE sites (site TEXT PRIMARY KEY, requests INTEGER) WITHOUT ROWID;

CREATE TABLE totals (
    spent INTEGER, fetched INTEGER, found INTEGER, spent_at_last_find INTEGER, leased INTEGER
);
INSERT INTO totals VALUES (0, 0, 0, 0, 0);

CREATE TABLE fetches (
    url TEXT, outcome TEXT, detail TEXT, title TEXT, score REAL, found INTEGER, depth INTEGER,
    referrer TEXT, priority REAL, fetched_at TEXT, number INTEGER PRIMARY KEY, spent INTEGER
);
CREATE TABLE parts (number INTEGER, name TEXT, value BLOB, PRIMARY KEY (number, name));

CREATE TABLE sketches (id INTEGER PRIMARY KEY, sketch BLOB);
CREATE TABLE marks (mark INTEGER PRIMARY KEY, sketch_id INTEGER);
