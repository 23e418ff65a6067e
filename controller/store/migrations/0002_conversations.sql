-- +goose Up
ALTER TABLE runs ADD COLUMN context TEXT NOT NULL DEFAULT '';
UPDATE runs SET context = root;
CREATE INDEX runs_by_parent ON runs (parent) WHERE depth > 0;
