package run

import (
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/hex"
	"fmt"

	"github.com/charter-controller/charter/controller/store"
)

// maxInline is the most that a row holds itself.
const maxInline = 2048

// Data is an input or an output. A large one is stored once, under its hash,
// and rows hold only that; it is read when it is used.
type Data struct {
	content []byte
	hash    string // of a large one
}

// DataOf wraps bytes, which are stored with the first row that holds them.
func DataOf(content []byte) Data {
	if len(content) <= maxInline {
		return Data{content: content}
	}
	sum := sha256.Sum256(content)
	return Data{content, hex.EncodeToString(sum[:])}
}

// Bytes returns the content.
func (d Data) Bytes(ctx context.Context, from store.Reader) ([]byte, error) {
	if d.hash == "" || d.content != nil {
		return d.content, nil
	}
	var content []byte
	err := from.QueryRowContext(ctx, `SELECT content FROM blobs WHERE hash = $1`, d.hash).Scan(&content)
	return content, err
}

// Preview returns up to about the first most bytes, and the whole size.
func (d Data) Preview(ctx context.Context, from store.Reader, most int) (start []byte, size int, err error) {
	if d.hash == "" || d.content != nil {
		return d.content[:min(most, len(d.content))], len(d.content), nil
	}
	err = from.QueryRowContext(ctx, `SELECT substr(content, 1, $2), length(content) FROM blobs WHERE hash = $1`, d.hash, most).Scan(&start, &size)
	return start, size, err
}

// Light lets go of a large content that has been stored.
func (d Data) Light() Data {
	if d.hash != "" {
		d.content = nil
	}
	return d
}

// The first byte of a stored Data says what follows.
const (
	tagInline = 'i'
	tagHash   = 'h'
)

func (d Data) Value() (driver.Value, error) {
	if d.hash != "" {
		return append([]byte{tagHash}, d.hash...), nil
	}
	return append([]byte{tagInline}, d.content...), nil
}

func (d *Data) Scan(stored any) error {
	switch raw, _ := stored.([]byte); {
	case stored == nil:
		*d = Data{}
	case len(raw) > 0 && raw[0] == tagHash:
		*d = Data{hash: string(raw[1:])}
	case len(raw) > 0 && raw[0] == tagInline:
		*d = Data{content: append([]byte{}, raw[1:]...)}
	default:
		return fmt.Errorf("unknown stored data %.10q", stored)
	}
	return nil
}

// keep stores what is large among data, for as long as the run is kept.
func keep(tx *store.Tx, runID string, data ...Data) {
	for _, d := range data {
		if d.hash == "" {
			continue
		}
		if d.content != nil {
			tx.Write(`INSERT INTO blobs (hash, content) VALUES ($1, $2) ON CONFLICT DO NOTHING`, d.hash, d.content)
		}
		tx.Write(`INSERT INTO blob_uses (hash, run_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, d.hash, runID)
	}
}
