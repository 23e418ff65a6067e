package op

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// wordPiece matches the next piece of a command. An input's placeholder is one
// piece, so the spaces in "{{ key }}" don't end a word.
var wordPiece = regexp.MustCompile(`(?s)^(?:\s+|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\{\{ *[\w.-]+ *\}\}|[^\s'"\\{]+|\{)`)

// SplitWords splits a command into words. Quotes and backslashes group as they
// do in a shell, but nothing is expanded and no character is an operator.
func SplitWords(command string) ([]string, error) {
	if strings.ContainsRune(command, 0) {
		return nil, errors.New("the command contains a NUL character")
	}
	var (
		words    []string
		word     strings.Builder
		begun    bool // tells an empty quoted word from no word
		unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	)
	endWord := func() {
		if begun {
			words = append(words, word.String())
		}
		word.Reset()
		begun = false
	}
	for rest := command; rest != ""; {
		piece := wordPiece.FindString(rest)
		switch {
		case rest == `\`:
			return nil, errors.New("the command ends in a backslash")
		case piece == "":
			return nil, fmt.Errorf("the command has a %c that is never closed", rest[0])
		}
		rest = rest[len(piece):]
		switch piece[0] {
		case ' ', '\t', '\n', '\r', '\f':
			endWord()
			continue
		case '\'':
			piece = piece[1 : len(piece)-1]
		case '"':
			piece = unescape.Replace(piece[1 : len(piece)-1])
		case '\\':
			if piece = piece[1:]; piece == "\n" {
				continue
			}
		}
		word.WriteString(piece)
		begun = true
	}
	endWord()
	return words, nil
}
