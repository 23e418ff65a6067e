-- +goose Up

-- A token that came from a mailed link stands on this address, and has no public_key.
ALTER TABLE tokens ADD COLUMN email TEXT NOT NULL DEFAULT '';
