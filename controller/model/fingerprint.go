package model

import (
	"bufio"
	"hash"
	"hash/crc32"
)

// fingerprint sums up a request as far as it has been written.
//
// Anthropic refuses a thinking block unless all that comes before it is as it was: the system
// prompt, the tools and the messages. Loading a tool or compacting changes those, so a
// thought is sent back only while the fingerprint is the one that it was made under.
type fingerprint struct {
	hash   hash.Hash32
	buffer *bufio.Writer // takes strings without copying each to the heap
}

func newFingerprint(request Request) fingerprint {
	f := fingerprint{hash: crc32.NewIEEE()}
	f.buffer = bufio.NewWriter(f.hash)
	f.add(nil, request.System)
	for _, tool := range request.Tools {
		f.add(tool.InputSchema, tool.Name, tool.Description)
	}
	return f
}

func (f fingerprint) addBlocks(blocks []block) {
	for i := range blocks {
		b := &blocks[i]
		f.add(b.Input, b.Type, b.Text, b.ID, b.Name, b.ToolUseID, b.Title, b.Signature, b.Data)
		if b.Source != nil {
			f.add(b.Source.Data)
		}
		f.addBlocks(b.Content)
	}
}

func (f fingerprint) add(content []byte, texts ...string) {
	_, _ = f.buffer.Write(content) // writing to a hash never fails
	for _, text := range texts {
		_, _ = f.buffer.WriteString(text)
		_ = f.buffer.WriteByte(0)
	}
}

func (f fingerprint) sum() uint32 {
	_ = f.buffer.Flush()
	return f.hash.Sum32()
}
