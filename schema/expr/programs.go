package expr

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A codeUse is the part of a simple command that is run rather than read.
type codeUse struct {
	words []*syntax.Word
	stdin bool   // its standard input is run too
	place string // says where that is, in an error
}

func codeIn(statement *syntax.Stmt) codeUse {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return codeUse{}
	}
	return codeInCall(call.Args)
}

// versionSuffix matches the end of a name like python3.12.
var versionSuffix = regexp.MustCompile(`\d[\d.]*$`)

// codeInCall looks past programs that only start another, like env and timeout.
func codeInCall(words []*syntax.Word) codeUse {
	var launch []*syntax.Word // the names and options that choose what runs
	for len(words) > 0 {
		name := versionSuffix.ReplaceAllString(path.Base(fixedText(words[0])), "")
		args := words[1:]
		launch = append(launch, words[0])

		switch name {
		case "env", "exec", "command", "builtin", "nohup", "nice", "time", "timeout", "xargs", "sudo", "setsid", "stdbuf", "busybox":
			words = launchedBy(name, args)
		case "find":
			words = after(args, "-exec", "-execdir", "-ok", "-okdir")
		default:
			use := codeInArguments(name, args)
			use.words = append(use.words, launch...)
			return use
		}
	}
	return codeUse{words: launch, place: asCommandName}
}

const asCommandName = "as the name of a command"

func codeInArguments(name string, args []*syntax.Word) codeUse {
	inProgram := "in the program that " + name + " runs; " + useAsArgument
	switch name {
	case "eval", "trap", "alias":
		return codeUse{words: args, place: "in the text that " + name + " runs"}
	case "read", "unset", "getopts", "mapfile", "readarray":
		return codeUse{words: args, place: "as a variable's name"}
	case "printf":
		// Bash reads a format that begins with -v as a variable, and runs its subscript.
		if len(args) > 0 && strings.HasPrefix(fixedText(args[0]), valueMark) {
			return codeUse{words: args[:1], place: "as printf's format; write printf '%s' before it"}
		}
	case "sh", "bash", "dash", "ash", "ksh", "zsh", ".", "source":
		return program(args, inProgram, shellDataOption)
	case "python", "node", "perl", "ruby", "php":
		return program(args, inProgram, scriptDataOption)
	case "awk", "gawk", "mawk":
		return program(args, "in awk's program; pass it with -v", awkDataOption)
	}
	return codeUse{place: asCommandName}
}

// These match the options whose value is the next word, and isn't the program.
var (
	shellDataOption  = regexp.MustCompile(`^[-+][a-z]*[oO]$`)
	scriptDataOption = regexp.MustCompile(`^(-[WXI]|--require|--import|--input-type)$`)
	awkDataOption    = regexp.MustCompile(`^-[vF]$`)
)

// program returns an interpreter's options and first operand, which is its code
// or its script.
func program(args []*syntax.Word, place string, dataOption *regexp.Regexp) codeUse {
	use := codeUse{place: place, stdin: true}
	for i := 0; i < len(args); i++ {
		text := fixedText(args[i])
		if dataOption.MatchString(text) {
			i++
			continue
		}
		use.words = append(use.words, args[i])
		if text == "-" || text == "-s" || text == "/dev/stdin" {
			break
		}
		if !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+") {
			use.stdin = false
			break
		}
	}
	return use
}

var (
	// launcherSetting matches an option, NAME=value or a number such as timeout's.
	launcherSetting = regexp.MustCompile(`^(-|\w+=|\d)`)
	// valuedOption matches a launcher and an option whose value is the next word.
	valuedOption = regexp.MustCompile(`^(env -[uC]|exec -a|nice -n|timeout -[sk]|xargs -[IdEnPLsa]|sudo -[ug]|stdbuf -[ioe])$`)
)

// launchedBy returns the command that a launcher starts.
func launchedBy(launcher string, args []*syntax.Word) []*syntax.Word {
	for i := 0; i < len(args); i++ {
		switch text := fixedText(args[i]); {
		case valuedOption.MatchString(launcher + " " + text):
			i++
		case !launcherSetting.MatchString(text):
			return args[i:]
		}
	}
	return nil
}

// after returns the words that follow the first of the given options.
func after(args []*syntax.Word, options ...string) []*syntax.Word {
	for i, arg := range args {
		if slices.Contains(options, fixedText(arg)) {
			return args[i+1:]
		}
	}
	return nil
}
