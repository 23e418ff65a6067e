-- +goose Up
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

-- SQLite's own. Only controller/memory/fulltext uses these two.
CREATE VIRTUAL TABLE note_words USING fts5(
    shelf, text, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
CREATE VIRTUAL TABLE article_words USING fts5(
    title, body,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
