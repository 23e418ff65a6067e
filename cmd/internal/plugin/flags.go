package plugin

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/mail"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const maxAddress = 254

// Flags reads a command's arguments, each named as the operation's field is. A blank value counts as none.
type Flags struct {
	set   *flag.FlagSet
	given map[string]bool
}

// NewFlags returns a set with no flags.
func NewFlags() Flags {
	set := flag.NewFlagSet("", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	return Flags{set, map[string]bool{}}
}

// Each adds a flag that is given once for each item of a list.
func (f Flags) Each(name string, store func(string) error) {
	f.set.Func(name, "", func(value string) error {
		if strings.TrimSpace(value) == "" {
			return nil
		}
		f.given[name] = true
		return store(value)
	})
}

// Define adds a flag. A second value is refused, so that what is done can't differ from what was approved.
func (f Flags) Define(name string, store func(string) error) {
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

// Text adds a flag for text of at most limit bytes.
func (f Flags) Text(to *string, name string, limit int) {
	f.Define(name, func(value string) error {
		*to = value
		return checkText(value, limit)
	})
}

// Line adds a flag for text that is safe in a header: it has no line break.
func (f Flags) Line(to *string, name string, limit int) {
	f.Define(name, func(value string) error {
		*to = value
		return checkLine(value, limit)
	})
}

func checkText(value string, limit int) error {
	if len(value) > limit {
		return fmt.Errorf("it is longer than %d bytes", limit)
	}
	if !utf8.ValidString(value) {
		return errors.New("it is not UTF-8 text")
	}
	return nil
}

func checkLine(value string, limit int) error {
	if strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return errors.New("it must be one line, with no control characters")
	}
	return checkText(value, limit)
}

// Date adds a flag for a day, such as 2027-01-31.
func (f Flags) Date(to *string, name string) {
	f.Define(name, func(value string) error {
		if day, err := time.Parse(time.DateOnly, value); err != nil || day.Year() < 1000 {
			return errors.New("it must be a date such as 2027-01-31")
		}
		*to = value
		return nil
	})
}

// Positive adds a flag for a whole number from 1 to limit.
func (f Flags) Positive(to *int64, name string, limit int64) {
	f.Define(name, func(value string) (err error) {
		if *to, err = strconv.ParseInt(value, 10, 64); err != nil || *to < 1 || *to > limit {
			return fmt.Errorf("it must be a whole number from 1 to %d", limit)
		}
		return nil
	})
}

// Addresses adds a flag for at most limit recipients. It reads them with the parser that the gate uses.
func (f Flags) Addresses(to *[]*mail.Address, name string, limit int) {
	f.Each(name, func(value string) error {
		list, err := mail.ParseAddressList(value)
		if err != nil || len(list) == 0 || strings.ContainsAny(value, "\r\n") {
			return errors.New("it must be an address such as ann@example.com or Ann <ann@example.com>")
		}
		for _, a := range list {
			// A server could read another recipient out of an address that needs quotes.
			if bare := (&mail.Address{Address: a.Address}); bare.String() != "<"+a.Address+">" {
				return fmt.Errorf("%s has a quoted part, which is not supported", bare)
			}
			if err := errors.Join(checkLine(a.Name, maxAddress), checkLine(a.Address, maxAddress)); err != nil {
				return err
			}
			a.Name = strings.ReplaceAll(a.Name, `\`, "") // net/mail writes an unreadable header for one in a non-ASCII name
		}
		if *to = append(*to, list...); len(*to) > limit {
			return fmt.Errorf("it may name at most %d people", limit)
		}
		return nil
	})
}

// Parse reads args. An unknown flag, a stray word or a missing flag is an error.
func (f Flags) Parse(args []string, required ...string) error {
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
		if names == nil {
			names = []string{"nothing"}
		}
		return fmt.Errorf("%w\nthis command takes: %s", err, strings.Join(names, " "))
	}
	return nil
}
