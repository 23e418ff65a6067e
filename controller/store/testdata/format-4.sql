-- Written by: go test ./controller/store -update
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
CREATE TABLE revisions (
    seq         INTEGER PRIMARY KEY,
    commit_hash TEXT NOT NULL,
    live_at     INTEGER NOT NULL,
    cause       TEXT NOT NULL,
    held        TEXT NOT NULL DEFAULT '' -- the valid tip that waits behind it
, plan BLOB, standing BLOB);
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
, email TEXT NOT NULL DEFAULT '');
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
, context TEXT NOT NULL DEFAULT '', conversation TEXT NOT NULL DEFAULT '', thinks INTEGER NOT NULL DEFAULT 0, node TEXT NOT NULL DEFAULT '', confined INTEGER NOT NULL DEFAULT 0);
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
CREATE TABLE claims (
    scope      TEXT NOT NULL,
    key        TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    claimed_at INTEGER NOT NULL,
    PRIMARY KEY (scope, key)
);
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
CREATE TABLE grant_origins (
    employee   TEXT NOT NULL,
    operation  TEXT NOT NULL,
    granted_by TEXT NOT NULL,
    since      INTEGER NOT NULL,
    authority  TEXT NOT NULL,
    PRIMARY KEY (employee, operation)
);
CREATE TABLE told (
    person  TEXT NOT NULL,
    channel TEXT NOT NULL,
    seq     INTEGER NOT NULL,
    told_at INTEGER NOT NULL,
    PRIMARY KEY (person, channel)
);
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
CREATE TABLE watch_positions (
    employee TEXT NOT NULL,
    workflow TEXT NOT NULL,
    stream   TEXT NOT NULL,
    position TEXT NOT NULL,
    PRIMARY KEY (employee, workflow)
);
CREATE TABLE folder_files (
    employee    TEXT NOT NULL,
    workflow    TEXT NOT NULL,
    folder      TEXT NOT NULL,
    name        TEXT NOT NULL,
    size        INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    PRIMARY KEY (employee, workflow, folder, name)
);
CREATE TABLE clock_marks (
    employee TEXT NOT NULL,
    workflow TEXT NOT NULL,
    digest   TEXT NOT NULL,
    mark     INTEGER NOT NULL,
    PRIMARY KEY (employee, workflow)
);
CREATE TABLE conversations (
    id         TEXT PRIMARY KEY,
    employee   TEXT NOT NULL,
    person     TEXT NOT NULL, -- whose chat it is, if it is one
    context    TEXT NOT NULL,
    setup      BLOB NOT NULL, -- JSON
    progress   BLOB NOT NULL, -- JSON
    run_id     TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE, -- its latest, with which it is dropped
    updated_at INTEGER NOT NULL
);
CREATE TABLE messages (
    conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    seq          INTEGER NOT NULL,
    run_id       TEXT NOT NULL,
    author       TEXT NOT NULL,
    problem      TEXT NOT NULL,
    content      BLOB NOT NULL, -- JSON
    at           INTEGER NOT NULL,
    PRIMARY KEY (conversation, seq)
);
CREATE TABLE errands (
    run_id       TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    top          TEXT NOT NULL, -- the conversation at the head of the helpers
    call_key     TEXT NOT NULL,
    label        TEXT NOT NULL,
    awaited      INTEGER NOT NULL,
    started_at   INTEGER NOT NULL
);
CREATE TABLE team_posts (
    seq      INTEGER PRIMARY KEY,
    team     TEXT NOT NULL,
    context  TEXT NOT NULL,
    isolated INTEGER NOT NULL, -- it is read only in its context
    author   TEXT NOT NULL,
    text     TEXT NOT NULL,
    at       INTEGER NOT NULL
);
CREATE TABLE spending (
    scope  TEXT NOT NULL,
    holder TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    PRIMARY KEY (scope, holder)
);
CREATE TABLE notes (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    person     TEXT NOT NULL,
    employee   TEXT NOT NULL,
    context    TEXT NOT NULL,
    text       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    written_by TEXT NOT NULL, -- a person or a run
    written_at INTEGER NOT NULL
);
CREATE TABLE articles (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    title      TEXT NOT NULL,
    archived   INTEGER NOT NULL,
    written_by TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    body       TEXT NOT NULL
);
CREATE TABLE contacts (
    employee TEXT NOT NULL,
    context  TEXT NOT NULL,
    id       TEXT NOT NULL,
    deleted  INTEGER NOT NULL,
    folded   TEXT NOT NULL, -- what a search looks through, starting with the name
    card     TEXT NOT NULL, -- JSON
    PRIMARY KEY (employee, context, id)
);
CREATE VIRTUAL TABLE note_words USING fts5(
    shelf, text, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
CREATE VIRTUAL TABLE article_words USING fts5(
    title, body,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
CREATE TABLE proposals (
    id          TEXT PRIMARY KEY REFERENCES inbox (id) ON DELETE CASCADE,
    proposer    TEXT NOT NULL,
    call_key    TEXT NOT NULL, -- of the call that made it, if one did
    digest      TEXT NOT NULL, -- of the lines that it changes
    base        TEXT NOT NULL,
    commit_hash TEXT NOT NULL,
    checked     TEXT NOT NULL, -- the last live commit that was found to lack it
    accepted_by TEXT NOT NULL DEFAULT '', -- stored before git is touched
    accepted_at INTEGER
);
CREATE TABLE challenges (
    hash       TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
);
CREATE TABLE doubted (
    root  TEXT PRIMARY KEY,
    since INTEGER NOT NULL
);
CREATE TABLE probe (filler BLOB);
CREATE TABLE river_leader (
    elected_at timestamp NOT NULL,
    expires_at timestamp NOT NULL,
    leader_id text NOT NULL,
    name text PRIMARY KEY NOT NULL DEFAULT 'default' CHECK (name = 'default'),
    CONSTRAINT name_length CHECK (length(name) > 0 AND length(name) < 128),
    CONSTRAINT leader_id_length CHECK (length(leader_id) > 0 AND length(leader_id) < 128)
);
CREATE TABLE river_migration (
    line text NOT NULL,
    version integer NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT line_length CHECK (length(line) > 0 AND length(line) < 128),
    CONSTRAINT version_gte_1 CHECK (version >= 1),
    PRIMARY KEY (line, version)
);
CREATE TABLE river_notification (
    id integer PRIMARY KEY AUTOINCREMENT,
    created_at timestamp NOT NULL DEFAULT (datetime('now', 'subsec')),
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (length(topic) > 0 AND length(topic) < 128)
);
CREATE TABLE river_queue (
    name text PRIMARY KEY NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    paused_at timestamp,
    updated_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE river_job (
    id integer PRIMARY KEY AUTOINCREMENT,
    args blob NOT NULL DEFAULT (jsonb('{}')),
    attempt integer NOT NULL DEFAULT 0,
    attempted_at timestamp,
    attempted_by blob, -- json
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    errors blob, -- json
    finalized_at timestamp,
    kind text NOT NULL,
    max_attempts integer NOT NULL DEFAULT 25,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    priority integer NOT NULL DEFAULT 1,
    queue text NOT NULL DEFAULT 'default',
    state text NOT NULL DEFAULT 'available',
    scheduled_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    tags blob NOT NULL DEFAULT (jsonb('[]')),
    unique_key blob,
    unique_states integer,
    CONSTRAINT finalized_or_finalized_at_null CHECK (
        (finalized_at IS NULL AND state NOT IN ('cancelled', 'completed', 'discarded')) OR
        (finalized_at IS NOT NULL AND state IN ('cancelled', 'completed', 'discarded'))
    ),
    CONSTRAINT priority_in_range CHECK (priority >= 1 AND priority <= 4),
    CONSTRAINT queue_length CHECK (length(queue) > 0 AND length(queue) < 128),
    CONSTRAINT kind_length CHECK (length(kind) > 0 AND length(kind) < 128),
    CONSTRAINT state_valid CHECK (state IN ('available', 'cancelled', 'completed', 'discarded', 'pending', 'retryable', 'running', 'scheduled'))
);
CREATE INDEX revisions_by_commit ON revisions (commit_hash);
CREATE INDEX runs_in_line ON runs (employee, workflow, seq) WHERE state = 'queued' AND has_turn = 0;
CREATE INDEX runs_not_begun ON runs (employee, workflow) WHERE commit_hash = '' AND ended_at IS NULL;
CREATE INDEX runs_with_turn ON runs (employee, workflow) WHERE has_turn = 1;
CREATE INDEX runs_open ON runs (employee, workflow, state) WHERE ended_at IS NULL;
CREATE INDEX runs_asleep ON runs (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX runs_ended ON runs (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX runs_by_employee ON runs (employee, seq);
CREATE INDEX runs_by_root ON runs (root) WHERE depth > 0;
CREATE INDEX blob_uses_by_run ON blob_uses (run_id);
CREATE INDEX claims_by_age ON claims (claimed_at);
CREATE INDEX inbox_open ON inbox (seq) WHERE answer = '';
CREATE INDEX inbox_open_by_kind ON inbox (kind, created_at) WHERE answer = '';
CREATE INDEX inbox_by_step ON inbox (run_id, step_key);
CREATE INDEX inbox_answered ON inbox (answered_at) WHERE answered_at IS NOT NULL;
CREATE INDEX journal_by_run ON journal (run_id, step_key);
CREATE INDEX runs_by_conversation ON runs (conversation, seq) WHERE conversation <> '' AND ended_at IS NULL;
CREATE INDEX conversations_by_run ON conversations (run_id);
CREATE INDEX conversations_by_person ON conversations (person, updated_at) WHERE person <> '';
CREATE INDEX messages_by_run ON messages (run_id, seq);
CREATE INDEX errands_by_conversation ON errands (conversation);
CREATE INDEX errands_by_top ON errands (top);
CREATE INDEX team_posts_by_team ON team_posts (team, seq);
CREATE INDEX team_posts_by_age ON team_posts (at);
CREATE INDEX spending_by_holder ON spending (holder) WHERE holder <> '';
CREATE INDEX spending_by_age ON spending (at);
CREATE INDEX notes_by_age ON notes (person, employee, context, seq);
CREATE INDEX notes_by_employee ON notes (employee, seq);
CREATE UNIQUE INDEX notes_by_text ON notes (person, employee, context, digest);
CREATE INDEX articles_by_title ON articles (archived, title, id);
CREATE INDEX proposals_by_call ON proposals (call_key);
CREATE INDEX runs_by_state ON runs (state, seq)
    WHERE state = 'queued' OR state = 'running' OR state = 'waiting' OR state = 'stopped' OR state = 'failed' OR state = 'cancelled';
CREATE INDEX journal_by_employee ON journal (employee, operation, seq);
CREATE INDEX journal_by_operation ON journal (operation, seq);
CREATE INDEX journal_by_counterparty ON journal (counterparty, seq) WHERE counterparty <> '';
CREATE INDEX journal_by_day ON journal ((at / 86400000), seq);
CREATE INDEX conversations_by_pair ON conversations (person, employee, updated_at) WHERE person <> '';
CREATE INDEX runs_by_workflow ON runs (employee, workflow, seq) WHERE workflow <> '';
CREATE INDEX river_notification_created_at_idx ON river_notification (created_at);
CREATE INDEX river_notification_topic_id_idx ON river_notification (topic, id);
CREATE INDEX river_job_kind ON river_job (kind);
CREATE INDEX river_job_state_and_finalized_at_index ON river_job (state, finalized_at) WHERE finalized_at IS NOT NULL;
CREATE INDEX river_job_prioritized_fetching_index ON river_job (state, queue, priority, scheduled_at, id);
CREATE UNIQUE INDEX river_job_unique_idx ON river_job (unique_key)
    WHERE unique_key IS NOT NULL
        AND unique_states IS NOT NULL
        AND CASE state
            WHEN 'available' THEN unique_states & (1 << 0)
            WHEN 'cancelled' THEN unique_states & (1 << 1)
            WHEN 'completed' THEN unique_states & (1 << 2)
            WHEN 'discarded' THEN unique_states & (1 << 3)
            WHEN 'pending'   THEN unique_states & (1 << 4)
            WHEN 'retryable' THEN unique_states & (1 << 5)
            WHEN 'running'   THEN unique_states & (1 << 6)
            WHEN 'scheduled' THEN unique_states & (1 << 7)
            ELSE 0
        END >= 1;
INSERT INTO blob_uses VALUES ('a9cfe3d77f9d546a043ea0522b4156b5928ac9402dc813ba61402241397ba832', 'run-ended');
INSERT INTO blob_uses VALUES ('a9cfe3d77f9d546a043ea0522b4156b5928ac9402dc813ba61402241397ba832', 'run-waiting');
INSERT INTO blob_uses VALUES ('a9cfe3d77f9d546a043ea0522b4156b5928ac9402dc813ba61402241397ba832', 'run-queued');
INSERT INTO blobs VALUES ('a9cfe3d77f9d546a043ea0522b4156b5928ac9402dc813ba61402241397ba832', X'00FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C617267652000FF206C6172676520');
INSERT INTO conversations VALUES ('chat-1', 'ada', 'dana', '', X'7B227469746C65223A2242696C6C73227D', X'7B7D', 'run-waiting', 1798905415141);
INSERT INTO goose_db_version VALUES (1, 0, 1, '2027-01-02 15:56:55');
INSERT INTO goose_db_version VALUES (2, 1, 1, '2027-01-02 15:56:55');
INSERT INTO goose_db_version VALUES (3, 2, 1, '2027-01-02 15:56:55');
INSERT INTO goose_db_version VALUES (4, 3, 1, '2027-01-02 15:56:55');
INSERT INTO goose_db_version VALUES (5, 4, 1, '2027-01-02 15:56:55');
INSERT INTO inbox VALUES (1, 'proposal-qytxm4qeyh2i', 'proposal', 'ada', '', X'7B7D', '', 'Add a routine', '', '', 1, '', '', 1798905415141, '', '', '', NULL);
INSERT INTO journal VALUES (1, 1798905415141, 'allowed', 'run-waiting', '', 'ada', 'ledger.balance.get', X'7B22C3A9223A317D', '', '', '', '', '', '', '8286652f68a5477cbc7751da35802da171169ed524f76d68b271df21a0aa7156');
INSERT INTO journal VALUES (2, 1798905415141, 'succeeded', 'run-waiting', '', 'ada', '', X'6E756C6C', '', 'it''s 42', '', '', '', '', '2c5a71c2f0ecfcb8deb6d5430ff209750bfcaa20a7022a73939fb9195bf3f330');
INSERT INTO messages VALUES ('chat-1', 1, 'run-waiting', 'dana', '', X'7B22726F6C65223A2275736572222C2274657874223A2257686174206973206475653F227D', 1798905415141);
INSERT INTO notes VALUES (1, 'mem-lnxil3u2kwwo', '', 'ada', '', 'Acme pays late', '4c46ef48de977466bedb267596601c59', 'dana', 1798905415141);
INSERT INTO probe VALUES (NULL);
INSERT INTO proposals VALUES ('proposal-qytxm4qeyh2i', 'ada', '', 'd1', 'c1', 'c2', 'c1', '', NULL);
INSERT INTO river_migration VALUES ('main', 1, '2027-01-02 15:56:55');
INSERT INTO river_migration VALUES ('main', 2, '2027-01-02 15:56:55');
INSERT INTO river_migration VALUES ('main', 3, '2027-01-02 15:56:55');
INSERT INTO river_migration VALUES ('main', 4, '2027-01-02 15:56:55');
INSERT INTO river_migration VALUES ('main', 5, '2027-01-02 15:56:55');
INSERT INTO river_migration VALUES ('main', 6, '2027-01-02 15:56:55');
INSERT INTO river_migration VALUES ('main', 7, '2027-01-02 15:56:55');
INSERT INTO river_migration VALUES ('main', 8, '2027-01-02 15:56:55');
INSERT INTO runs VALUES (1, 'run-ended', 'workflow', 'ada', 'bills', 1, 'event', 'dana', 2, 0, '', 'run-ended', 0, X'697B226E223A317D', '_event_payload', X'6861396366653364373766396435343661303433656130353232623431353662353932386163393430326463383133626136313430323234313339376261383332', 'c1', 'i1', 'failed', 'it''s over', X'69', 0, 0, 0, NULL, 1798905415139, 1798905415139, 'run-ended', '', 0, '', 0);
INSERT INTO runs VALUES (2, 'run-waiting', 'workflow', 'ada', 'bills', 1, 'event', 'dana', 2, 0, 'run-ended', 'run-ended', 1, X'697B226E223A317D', '_event_payload', X'6861396366653364373766396435343661303433656130353232623431353662353932386163393430326463383133626136313430323234313339376261383332', 'c1', 'i1', 'waiting', '', X'69', 0, 0, 0, NULL, 1798905415139, NULL, 'run-ended', '', 0, '', 0);
INSERT INTO runs VALUES (3, 'run-queued', 'workflow', 'ada', 'bills', 1, 'event', 'dana', 2, 0, '', 'run-queued', 0, X'697B226E223A317D', '_event_payload', X'6861396366653364373766396435343661303433656130353232623431353662353932386163393430326463383133626136313430323234313339376261383332', '', '', 'queued', '', X'69', 1, 0, 0, NULL, 1798905415139, NULL, 'run-queued', '', 0, '', 0);
INSERT INTO steps VALUES ('run-waiting', 'each[0]/read', 'succeeded', X'697B7D', X'6861396366653364373766396435343661303433656130353232623431353662353932386163393430326463383133626136313430323234313339376261383332', 'books', '', 1798905415141, 1798905415141);
INSERT INTO steps VALUES ('run-waiting', 'each[0]/pay~2', 'waiting', X'69', X'69', '', 'waits for a person', 1798905415141, NULL);
INSERT INTO tokens VALUES ('h1', 'hook', 'ada/bills', 'dana', 'k1', 1, 2, '');
