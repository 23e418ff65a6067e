package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// Digest stands for what something means. Comments, key order and layout
// don't change it.
type Digest [16]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// DigestOf combines parts, keeping their boundaries.
func DigestOf(parts ...string) Digest {
	var joined []byte
	for _, part := range parts {
		joined = append(strconv.AppendInt(joined, int64(len(part)), 10), ':')
		joined = append(joined, part...)
	}
	sum := sha256.Sum256(joined)
	return Digest(sum[:len(Digest{})])
}

func (n *node) digest() Digest { return DigestOf(string(n.json())) }
