package expr

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// withValue writes a script's placeholders, which the tables give as "@".
func withValue(script string) string { return strings.ReplaceAll(script, "@", "{{inputs.v}}") }

// runShell runs the command in a folder with one file, for a glob to find.
func runShell(t *testing.T, command *Command, value string, env ...string) string {
	t.Helper()
	script, values, err := command.Render(scopeWith(value))
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", script)
	shell.Dir = t.TempDir()
	shell.Env = slices.Concat(values, env, []string{"PATH=" + os.Getenv("PATH")})
	if err := os.WriteFile(filepath.Join(shell.Dir, "file"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v", script, err)
	}
	return string(output)
}

func TestAValueStaysOneInertWord(t *testing.T) {
	values := []string{"", "$(echo ran) `echo ran` $PATH; echo ran", `it's "q" \n \`, "a  b\nEOF\n\tc", "*", "-n", "{{inputs.v}} ${plugin.X_BIN}"}
	for source, want := range map[string]string{
		`printf '[%s]' @ a@b`:                             "[@][a@b]",
		`printf '[%s]' "@" "a '@' b"`:                     "[@][a '@' b]",
		`printf '[%s]' '@' 'a "@" $b \@'`:                 `[@][a "@" $b \@]`,
		`printf '[%s]' "$(printf '<%s>' @ "@" '@')"`:      "[<@><@><@>]",
		"printf '[%s]' \"`printf '<%s>' @ '@'`\"":         "[<@><@>]",
		`printf '[%s]' $@ "$@" '$@' "\$@" "\@" "\\@"`:     `[$@][$@][$@][$@][\@][\@]`,
		`a=1; printf '[%s]' "$a@" "${a}@"`:                "[1@][1@]",
		`a=@; export b=@; printf '[%s]' "$a" "$b"`:        "[@][@]",
		`for a in @; do printf '[%s]' "$a"; done`:         "[@]",
		`case x in @) echo glob;; *) printf no;; esac`:    "no",
		`sh -c 'printf "[%s]" "$1"' sh @`:                 "[@]",
		`env a=@ sh -c 'printf "[%s]" "$a"'`:              "[@]",
		`printf '[%s]' @ | cat # it's {{inputs.absent}}`:  "[@]",
		`printf '[%s]' '{{.Names}}' @`:                    "[{{.Names}}][@]",
		"cat <<EOF\n'@' \"@\" $@\n@\nEOF":                 "'@' \"@\" $@\n@\n",
		"cat <<EOF\n$(printf '[%s]' @)\nEOF":              "[@]\n",
		"cat <<-EOF\n\ta @\n\tEOF\nprintf '[%s]' @":       "a @\n[@]",
		"cat <<'EOF'\n$a `b` \\@ $@ \\\n@\nEOF\necho end": "$a `b` \\@ $@ \\\n@\nend\n",
		"cat <<\\EOF | cat\n$a @\nEOF":                    "$a @\n",
		"cat <<-\"EOF\"\n\t$a @\n\tEOF":                   "$a @\n",
		"cat <<'A'; cat <<B\n$a\nA\n@\nB":                 "$a\n@\n",
	} {
		command, err := ParseCommand(withValue(source))
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		for _, value := range values {
			if got := runShell(t, command, value); got != strings.ReplaceAll(want, "@", value) {
				t.Errorf("%s\nbecame %s\nand with %q printed %q", source, command.script, value, got)
			}
		}
	}
}

func TestPluginPrograms(t *testing.T) {
	command := must(ParseCommand(withValue(`${plugin.A_BIN} '[%s]' ${plugin.B_BIN} '${plugin.B_BIN}' "${plugin.B_BIN}" @ @`)))
	if !slices.Equal(command.Plugins(), []string{"A_BIN", "B_BIN"}) || len(command.Paths()) != 1 {
		t.Errorf("it uses %q and %v", command.Plugins(), command.Paths())
	}
	if got := runShell(t, command, "v", "A_BIN=printf", "B_BIN=a b"); got != "[a b][a b][a b][v][v]" {
		t.Errorf("it printed %q", got)
	}
}

func TestParseCommandRefuses(t *testing.T) {
	for part, sources := range map[string][]string{
		"name of a command": {`@`, `"@" a`, `./bin/@`, `()@`, `$(echo @)`, `env -u A b=c @`, `timeout 5 @`, `a=@; b=$a; "$b"`, `find . -exec @ \;`},
		"in arithmetic":     {`echo $((@ + 1))`, `((a > @))`, `let a=@`, `a=@; echo $((a + 1))`, `echo $[@]`},
		"text that":         {`eval echo @`, `trap 'echo @' EXIT`, `command eval "@"`, `for a in @; do eval "$a"; done`, `echo @ | sh`},
		"program": {
			`sh -c "echo @"`, `/bin/bash -euo pipefail -c 'echo @'`, `xargs -I {} sh -c 'echo @'`, `. @`, "sh <<EOF\necho @\nEOF",
			`python3 -c 'print("@")'`, "python3 - <<'EOF'\nprint('@')\nEOF", `awk '/@/'`, `node -e "@"`,
		},
		"variable's name": {`read @`, `a[@]=1`},
		"NAME=value":      {`export @`, `declare -i a=@`},
		"printf's format": {`printf @`},
		"[[ ]]":           {`[[ @ -gt 1 ]]`},
		"inside $":        {`echo ${a:-@}`, `echo ${a:@}`, `echo $'@'`},
		"right after":     {`echo >&@`},
		"POSIX":           {`cat <<< @`},
		"can't read":      {`echo "@`, `if true`, strings.Repeat("$(a ", 5000) + strings.Repeat(")", 5000)},
		"did you mean":    {`echo {{input.v}}`},
		"empty":           {" "},
		"reserved":        {"echo " + valueMark},
		"longer than":     {strings.Repeat("a", maxArgument+1)},
	} {
		for _, source := range sources {
			_, err := ParseCommand(withValue(source))
			wantError(t, source, err, part)
		}
	}
}

func TestParseCommandAllowsDataForPrograms(t *testing.T) {
	for _, source := range []string{
		`python3 "$NEBO_SKILL_DIR/run.py" --name @`, `echo @ | python3 -c 'import sys'`, `awk -v a=@ '$1 == a' @`,
		`timeout 5 grep -e @ < @ > @`, `[ @ -gt 1 ] && echo $((1 + 1))`, "sh run.sh <<EOF\n@\nEOF", `find @ -name @`,
	} {
		if _, err := ParseCommand(withValue(source)); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestValuesThatNeedStdin(t *testing.T) {
	command := must(ParseCommand(withValue("printf %s @")))
	largest := strings.Repeat("a", maxArgument)
	if got := runShell(t, command, largest); got != largest {
		t.Errorf("the largest value came back as %d bytes", len(got))
	}
	for _, value := range []string{"a\x00b", largest + "a"} {
		_, _, err := command.Render(scopeWith(value))
		wantError(t, value, err, "stdin")
	}
}
