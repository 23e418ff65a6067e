-- +goose Up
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
