ALTER TABLE runs ADD COLUMN context TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN conversation TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN thinks INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET context = root;
CREATE INDEX runs_by_conversation ON runs (conversation, seq) WHERE conversation <> '' AND ended_at IS NULL;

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
CREATE INDEX conversations_by_run ON conversations (run_id);
CREATE INDEX conversations_by_person ON conversations (person, updated_at) WHERE person <> '';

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
CREATE INDEX messages_by_run ON messages (run_id, seq);

-- Work that a conversation has handed on, and whose result it hasn't had yet.
CREATE TABLE errands (
    run_id       TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    top          TEXT NOT NULL, -- the conversation at the head of the helpers
    call_key     TEXT NOT NULL,
    label        TEXT NOT NULL,
    awaited      INTEGER NOT NULL,
    started_at   INTEGER NOT NULL
);
CREATE INDEX errands_by_conversation ON errands (conversation);
CREATE INDEX errands_by_top ON errands (top);

CREATE TABLE team_posts (
    seq      INTEGER PRIMARY KEY,
    team     TEXT NOT NULL,
    context  TEXT NOT NULL,
    isolated INTEGER NOT NULL, -- it is read only in its context
    author   TEXT NOT NULL,
    text     TEXT NOT NULL,
    at       INTEGER NOT NULL
);
CREATE INDEX team_posts_by_team ON team_posts (team, seq);
CREATE INDEX team_posts_by_age ON team_posts (at);

-- Tokens. A row with a holder is set aside for a call in flight.
CREATE TABLE spending (
    scope  TEXT NOT NULL,
    holder TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    at     INTEGER NOT NULL,
    PRIMARY KEY (scope, holder)
);
CREATE INDEX spending_by_holder ON spending (holder) WHERE holder <> '';
CREATE INDEX spending_by_age ON spending (at);

-- A note is a person's, an employee's, or an employee's in one context. What doesn't apply is ''.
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
CREATE INDEX notes_by_age ON notes (person, employee, context, seq);
CREATE INDEX notes_by_employee ON notes (employee, seq);
CREATE UNIQUE INDEX notes_by_text ON notes (person, employee, context, digest);

CREATE TABLE articles (
    seq        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    title      TEXT NOT NULL,
    archived   INTEGER NOT NULL,
    written_by TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    body       TEXT NOT NULL
);
CREATE INDEX articles_by_title ON articles (archived, title, id);

-- The shared book has '' for employee and context. A row that has them stands in for the shared row with its id.
CREATE TABLE contacts (
    employee TEXT NOT NULL,
    context  TEXT NOT NULL,
    id       TEXT NOT NULL,
    deleted  INTEGER NOT NULL,
    folded   TEXT NOT NULL, -- what a search looks through, starting with the name
    card     TEXT NOT NULL, -- JSON
    PRIMARY KEY (employee, context, id)
);

-- Only controller/memory/fulltext uses these two.
-- SQLite only:
CREATE VIRTUAL TABLE note_words USING fts5(
    shelf, text, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
CREATE VIRTUAL TABLE article_words USING fts5(
    title, body,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
-- PostgreSQL only:
create text search dictionary stems (template = snowball, language = english); -- with no stop words, as in SQLite
create text search configuration words (copy = simple);
alter text search configuration words alter mapping for asciiword with stems;
CREATE TABLE note_words (
    rowid INTEGER PRIMARY KEY,
    words TSVECTOR NOT NULL -- with the shelves among them
);
CREATE INDEX note_words_by_word ON note_words USING gin (words);
CREATE TABLE article_words (
    rowid INTEGER PRIMARY KEY,
    body  TEXT NOT NULL,
    words TSVECTOR NOT NULL
);
CREATE INDEX article_words_by_word ON article_words USING gin (words);
-- Both:

-- What stands behind an inbox item of the kind "proposal".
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
CREATE INDEX proposals_by_call ON proposals (call_key);

-- A token that came from a mailed link stands on this address, and has no public_key.
ALTER TABLE tokens ADD COLUMN email TEXT NOT NULL DEFAULT '';

-- For the console's filters. They leave out the results of calls and the runs that went well, which are most of what is written.
CREATE INDEX journal_by_operation ON journal (operation, seq) WHERE (event IN ('allowed', 'asked', 'denied', 'unknown') OR step_key = '');
CREATE INDEX journal_by_counterparty ON journal (counterparty, seq)
    WHERE counterparty <> '' AND (event IN ('allowed', 'asked', 'denied', 'unknown') OR step_key = '');
CREATE INDEX runs_by_state ON runs (state, seq)
    WHERE state = 'queued' OR state = 'running' OR state = 'waiting' OR state = 'stopped' OR state = 'failed' OR state = 'cancelled';
