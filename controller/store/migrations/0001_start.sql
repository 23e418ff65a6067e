-- Times are milliseconds since 1970. A column of "data" holds what run.Data stores.

CREATE TABLE revisions (
    seq         INTEGER PRIMARY KEY,
    commit_hash TEXT NOT NULL,
    live_at     INTEGER NOT NULL,
    cause       TEXT NOT NULL,
    held        TEXT NOT NULL DEFAULT '' -- the valid tip that waits behind it
);
CREATE INDEX revisions_by_commit ON revisions (commit_hash);

-- Kept apart from git, so that no rewriting of history makes one new again.
CREATE TABLE spent_signoffs (
    id         TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
);

CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    subject    TEXT NOT NULL,
    person     TEXT NOT NULL,
    public_key TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);

CREATE TABLE runs (
    seq           INTEGER PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    kind          TEXT NOT NULL,
    employee      TEXT NOT NULL,
    workflow      TEXT NOT NULL,
    concurrency   INTEGER NOT NULL,
    trigger_type  TEXT NOT NULL,
    started_by    TEXT NOT NULL,
    mode          INTEGER NOT NULL,
    loosened_from INTEGER NOT NULL,
    parent        TEXT NOT NULL,
    root          TEXT NOT NULL,
    depth         INTEGER NOT NULL,
    input         BLOB, -- data
    payload_key   TEXT NOT NULL,
    payload       BLOB, -- data
    commit_hash   TEXT NOT NULL DEFAULT '',
    instructions  TEXT NOT NULL DEFAULT '',
    state         TEXT NOT NULL,
    reason        TEXT NOT NULL DEFAULT '',
    output        BLOB, -- data
    has_turn      INTEGER NOT NULL DEFAULT 0, -- a job is queued or working for it
    woken         INTEGER NOT NULL DEFAULT 0, -- it was signalled while it ran
    faults        INTEGER NOT NULL DEFAULT 0, -- turns in a row that the controller failed at
    wake_at       INTEGER,
    created_at    INTEGER NOT NULL,
    ended_at      INTEGER
);
CREATE INDEX runs_in_line ON runs (employee, workflow, seq) WHERE state = 'queued' AND has_turn = 0;
CREATE INDEX runs_not_begun ON runs (employee, workflow) WHERE commit_hash = '' AND ended_at IS NULL;
CREATE INDEX runs_with_turn ON runs (employee, workflow) WHERE has_turn = 1;
CREATE INDEX runs_open ON runs (employee, workflow, state) WHERE ended_at IS NULL;
CREATE INDEX runs_asleep ON runs (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX runs_ended ON runs (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX runs_by_employee ON runs (employee, seq);
CREATE INDEX runs_by_root ON runs (root) WHERE depth > 0;

CREATE TABLE steps (
    run_id     TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    key        TEXT NOT NULL,
    state      TEXT NOT NULL,
    input      BLOB, -- data
    output     BLOB, -- data
    via        TEXT NOT NULL,
    error      TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at   INTEGER,
    PRIMARY KEY (run_id, key)
);

CREATE TABLE blobs (
    hash    TEXT PRIMARY KEY,
    content BLOB NOT NULL
);
CREATE TABLE blob_uses (
    hash   TEXT NOT NULL,
    run_id TEXT NOT NULL,
    PRIMARY KEY (hash, run_id)
);
CREATE INDEX blob_uses_by_run ON blob_uses (run_id);

-- A delivery, a line or a tick that has already started its run.
CREATE TABLE claims (
    scope      TEXT NOT NULL,
    key        TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    claimed_at INTEGER NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX claims_by_age ON claims (claimed_at);

CREATE TABLE inbox (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT, -- never used again, since "told" goes by it
    id          TEXT NOT NULL UNIQUE,
    kind        TEXT NOT NULL,
    employee    TEXT NOT NULL,
    operation   TEXT NOT NULL,
    args        BLOB NOT NULL,
    via         TEXT NOT NULL,
    summary     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    place       TEXT NOT NULL,
    owner_only  INTEGER NOT NULL,
    run_id      TEXT NOT NULL,
    step_key    TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    answer      TEXT NOT NULL DEFAULT '',
    answered_by TEXT NOT NULL DEFAULT '',
    note        TEXT NOT NULL DEFAULT '',
    answered_at INTEGER
);
CREATE INDEX inbox_open ON inbox (seq) WHERE answer = '';
CREATE INDEX inbox_open_by_kind ON inbox (kind, created_at) WHERE answer = '';
CREATE INDEX inbox_by_step ON inbox (run_id, step_key);
CREATE INDEX inbox_answered ON inbox (answered_at) WHERE answered_at IS NOT NULL;

-- Append only. Each hash covers its row and the hash before it.
CREATE TABLE journal (
    seq          INTEGER PRIMARY KEY,
    at           INTEGER NOT NULL,
    event        TEXT NOT NULL,
    run_id       TEXT NOT NULL,
    step_key     TEXT NOT NULL,
    employee     TEXT NOT NULL,
    operation    TEXT NOT NULL,
    args         BLOB NOT NULL,
    counterparty TEXT NOT NULL,
    detail       TEXT NOT NULL,
    commit_hash  TEXT NOT NULL,
    place        TEXT NOT NULL,
    person       TEXT NOT NULL,
    granted_by   TEXT NOT NULL,
    hash         TEXT NOT NULL
);
CREATE INDEX journal_by_run ON journal (run_id, step_key);
CREATE INDEX journal_by_employee ON journal (employee);

-- The commit that last widened each standing grant, and who signed it.
CREATE TABLE grant_origins (
    employee   TEXT NOT NULL,
    operation  TEXT NOT NULL,
    granted_by TEXT NOT NULL,
    since      INTEGER NOT NULL,
    authority  TEXT NOT NULL,
    PRIMARY KEY (employee, operation)
);

-- How far each person has been told of the inbox, on each channel.
CREATE TABLE told (
    person  TEXT NOT NULL,
    channel TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    told_at INTEGER NOT NULL,
    PRIMARY KEY (person, channel)
);

-- What ran unattended, by the company's day.
CREATE TABLE usage (
    day   TEXT NOT NULL,
    scope TEXT NOT NULL,
    calls INTEGER NOT NULL,
    cents INTEGER NOT NULL,
    PRIMARY KEY (day, scope)
);

CREATE TABLE pauses (
    employee  TEXT PRIMARY KEY, -- * for everyone
    person    TEXT NOT NULL,
    paused_at INTEGER NOT NULL
);

-- The id of the last line that each watch stored. It counts only for the same stream.
CREATE TABLE watch_positions (
    employee TEXT NOT NULL,
    workflow TEXT NOT NULL,
    stream   TEXT NOT NULL,
    position TEXT NOT NULL,
    PRIMARY KEY (employee, workflow)
);

-- The files that have fired a folder trigger, as they were then.
CREATE TABLE folder_files (
    employee    TEXT NOT NULL,
    workflow    TEXT NOT NULL,
    folder      TEXT NOT NULL,
    name        TEXT NOT NULL,
    size        INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    PRIMARY KEY (employee, workflow, folder, name)
);

-- How far each clock has fired.
CREATE TABLE clock_marks (
    employee TEXT NOT NULL,
    workflow TEXT NOT NULL,
    digest   TEXT NOT NULL,
    mark     INTEGER NOT NULL,
    PRIMARY KEY (employee, workflow)
);
