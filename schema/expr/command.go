package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxArgument bounds a script and each of its values. Linux refuses an argument
// or a variable of more than 128 KiB.
const maxArgument = 100 << 10

// While a command is parsed, a marker stands for each placeholder: its number
// between two private-use characters, which mean nothing to a shell.
const (
	valueMark  = "\uE000"
	pluginMark = "\uE001"
	markEnd    = "\uE002"
)

var (
	marker    = regexp.MustCompile("([" + valueMark + pluginMark + `])(\d+)` + markEnd)
	pluginRef = regexp.MustCompile(`\$\{plugin\.([A-Za-z_]\w*)\}`)
)

// A Command is a shell script with placeholders. The script is fixed when it is
// parsed: values reach it only as environment variables, each quoted as one word.
type Command struct {
	script  string
	paths   []Path // the value of paths[i] is in valueVariable(i)
	plugins []string
}

func valueVariable(i int) string { return "CHARTER_VALUE_" + strconv.Itoa(i+1) }

// ParseCommand reads a script for /bin/sh, which may be dash or bash. It refuses
// a placeholder in a place where the value would be run as code.
func ParseCommand(source string) (*Command, error) {
	switch {
	case strings.TrimSpace(source) == "":
		return nil, errors.New("the command is empty")
	case len(source) > maxArgument:
		return nil, errors.New("the command is longer than 100 KiB; move it to a script in a skill")
	case strings.ContainsAny(source, "\x00"+valueMark+pluginMark+markEnd):
		return nil, errors.New("the command contains NUL or a reserved character (U+E000 to U+E002)")
	}
	text, err := ParseText(source)
	if err != nil {
		return nil, err
	}
	marked, plugins := mark(text)

	// Bash has more ways to run a value than dash has, so its reading is the one checked.
	asBash, err := parseScript(marked, syntax.LangBash)
	if err != nil {
		return nil, fmt.Errorf("the shell can't read the command: %w", err)
	}
	if marked == source {
		return &Command{script: source}, nil
	}
	if err := checkInert(asBash, text.paths); err != nil {
		return nil, err
	}
	asPOSIX, err := parseScript(marked, syntax.LangPOSIX)
	if err != nil {
		return nil, fmt.Errorf("a command with placeholders must be plain POSIX shell: %w", err)
	}
	c := &Command{}
	if err := c.compile(asPOSIX, text.paths, plugins); err != nil {
		return nil, err
	}
	return c, nil
}

// mark returns the text with markers, and the plugin that each plugin marker names.
func mark(text *Text) (marked string, plugins []string) {
	markers := make([]string, len(text.paths))
	for i := range markers {
		markers[i] = valueMark + strconv.Itoa(i) + markEnd
	}
	marked = pluginRef.ReplaceAllStringFunc(text.join(markers), func(ref string) string {
		plugins = append(plugins, pluginRef.FindStringSubmatch(ref)[1])
		return pluginMark + strconv.Itoa(len(plugins)-1) + markEnd
	})
	return marked, plugins
}

func markerNumber(digits string) int {
	number, _ := strconv.Atoi(digits) // written by mark
	return number
}

// compile prints the script with a reference to a variable for each marker.
func (c *Command) compile(file *syntax.File, paths []Path, plugins []string) error {
	quotings, err := findQuotings(file)
	if err != nil {
		return err
	}
	var printed, script strings.Builder
	if err := syntax.NewPrinter().Print(&printed, file); err != nil {
		return err
	}
	marked, done := printed.String(), 0
	for _, at := range marker.FindAllStringSubmatchIndex(marked, -1) {
		number := markerNumber(marked[at[4]:at[5]])
		var variable string
		if marked[at[2]:at[3]] == pluginMark {
			variable = plugins[number]
			indexIn(&c.plugins, variable)
		} else {
			variable = valueVariable(indexIn(&c.paths, paths[number]))
		}
		script.WriteString(quotings[marked[at[0]:at[1]]].refer(marked[done:at[0]], variable))
		done = at[1]
	}
	c.script = script.String() + marked[done:]
	if len(c.script) > maxArgument {
		return errors.New("the command is longer than 100 KiB once its placeholders are quoted")
	}
	return nil
}

// indexIn returns the item's position in a set, adding it if it is new.
func indexIn[T comparable](set *[]T, item T) int {
	if i := slices.Index(*set, item); i >= 0 {
		return i
	}
	*set = append(*set, item)
	return len(*set) - 1
}

// Paths returns the paths that the command reads, each once.
func (c *Command) Paths() []Path { return c.paths }

// Plugins returns the X_BIN of each ${plugin.X_BIN}. The script reads it from
// the variable of that name, which the caller must set.
func (c *Command) Plugins() []string { return c.plugins }

// Render returns the script for "/bin/sh -c", and the NAME=value entries to add
// to its environment.
func (c *Command) Render(scope Scope) (script string, env []string, err error) {
	values, err := resolveAll(c.paths, scope)
	if err != nil {
		return "", nil, err
	}
	for i, value := range values {
		switch {
		case len(value) > maxArgument:
			return "", nil, fmt.Errorf("%s is over 100 KiB, too large for a command line; pass it as the step's stdin", c.paths[i])
		case strings.ContainsRune(value, 0):
			return "", nil, fmt.Errorf("%s contains NUL, which a command line can't carry; pass it as the step's stdin", c.paths[i])
		}
		env = append(env, valueVariable(i)+"="+value)
	}
	return c.script, env, nil
}
