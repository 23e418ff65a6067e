package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Longest values, in bytes.
const (
	maxName = 500
	maxMemo = 10_000
)

// flags reads a command's arguments, each named as the operation's field is.
type flags struct {
	set   *flag.FlagSet
	given map[string]bool
}

func newFlags() flags {
	set := flag.NewFlagSet("", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	return flags{set, map[string]bool{}}
}

// define adds a flag. A blank value counts as none. A second value is refused,
// so that what is recorded can't differ from what was approved.
func (f flags) define(name string, store func(string) error) {
	f.set.Func(name, "", func(value string) error {
		if _, again := f.given[name]; again {
			return errors.New("it is given twice")
		}
		if f.given[name] = strings.TrimSpace(value) != ""; !f.given[name] {
			return nil
		}
		return store(value)
	})
}

func (f flags) text(to *string, name string, limit int) {
	f.define(name, func(value string) error {
		if len(value) > limit {
			return fmt.Errorf("it is longer than %d bytes", limit)
		}
		if !utf8.ValidString(value) {
			return errors.New("it is not UTF-8 text")
		}
		*to = value
		return nil
	})
}

func (f flags) date(to *string, name string) {
	f.define(name, func(value string) error {
		if day, err := time.Parse(time.DateOnly, value); err != nil || day.Year() < 1000 {
			return errors.New("it must be a date such as 2027-01-31")
		}
		*to = value
		return nil
	})
}

func (f flags) positive(to *int64, name string, limit int64) {
	f.define(name, func(value string) (err error) {
		if *to, err = strconv.ParseInt(value, 10, 64); err != nil || *to < 1 || *to > limit {
			return fmt.Errorf("it must be a whole number from 1 to %d", limit)
		}
		return nil
	})
}

func (f flags) parse(args []string, required ...string) error {
	err := f.set.Parse(args)
	if err == nil && f.set.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", f.set.Arg(0))
	}
	for _, name := range required {
		if err == nil && !f.given[name] {
			err = fmt.Errorf("--%s is required", name)
		}
	}
	if err != nil {
		var names []string
		f.set.VisitAll(func(defined *flag.Flag) { names = append(names, "--"+defined.Name) })
		return fmt.Errorf("%w\nthis command takes: %s", err, strings.Join(names, " "))
	}
	return nil
}
