// Package source is git and nothing else. It reads commits and work trees as a
// [schema.Tree], hosts a repository for the real git client, follows a remote
// one, and writes commits.
//
// It never looks at what a file means and never decides who may do what: a
// caller authenticates requests, and a [Receiver] judges each push.
//
// Everything here is safe for concurrent use.
package source
