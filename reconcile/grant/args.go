package grant

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/schema"
)

// Args is what limits measure in a call's arguments. Whatever is unclear is
// left out, and a limit treats what is left out as past it.
type Args struct {
	Cents        int64  // 0 unless there is one clear amount
	Counterparty string // in lower case; empty unless there is one clear counterparty

	hasAmount, measured bool
	recipients, hosts   []string
	otherFields         []string // that aren't known to be free of recipients
}

func (a *Args) fits(most int64) bool { return a.measured && a.Cents <= most }

// Recipients returns the call's recipients, or nothing if any is unclear.
func (a *Args) Recipients() []string { return a.recipients }

// Hosts returns the hosts that the call names, or nothing if any is unclear.
func (a *Args) Hosts() []string { return a.hosts }

// ReadArgs measures a call's arguments, a JSON object. It looks at every depth
// and every spelling of a key, since a tool may be as lenient.
func ReadArgs(arguments json.RawMessage) (Args, error) {
	if len(arguments) == 0 {
		return Args{}, nil
	}
	object := gjson.ParseBytes(arguments)
	if !json.Valid(arguments) || !object.IsObject() {
		return Args{}, errors.New(`the arguments must be a JSON object, such as {"amountCents": 4205}`)
	}
	var r argsReader
	if r.read(object, 0); r.tooDeep {
		return Args{}, fmt.Errorf("the arguments are nested more than %d deep, which is the limit", schema.MaxDepth)
	}
	if r.hasAmount = r.amounts > 0; r.amounts != 1 || !r.measured {
		r.Cents, r.measured = 0, false
	}
	if r.unclearCounterparty {
		r.Counterparty = ""
	}
	if r.recipients != nil {
		r.findOtherFields(object)
	}
	if r.unclearRecipients {
		r.recipients = nil
	}
	if r.unclearHosts {
		r.hosts = nil
	}
	return r.Args, nil
}

type argsReader struct {
	Args
	amounts                                              int
	unclearCounterparty, unclearRecipients, unclearHosts bool
	tooDeep                                              bool
}

var (
	keySpelling = strings.NewReplacer("_", "", "-", "", " ", "")
	wholeCents  = regexp.MustCompile(`^(0|[1-9][0-9]{0,15})$`)
	phoneNumber = regexp.MustCompile(`^\+[0-9]{5,15}$`)
)

func (r *argsReader) read(value gjson.Result, depth int) {
	if !value.IsObject() && !value.IsArray() {
		return
	}
	if r.tooDeep = r.tooDeep || depth > schema.MaxDepth; r.tooDeep {
		return
	}
	seen := map[string]bool{}
	for key, child := range value.ForEach {
		name := foldKey(key.Str)
		switch name {
		case "amountcents", "amount":
			r.amounts++
			if text := scalar(child); name == "amountcents" && depth == 0 && wholeCents.MatchString(text) {
				r.Cents, _ = strconv.ParseInt(text, 10, 64)
				r.measured = true
			}
		case "counterparty", "vendorid", "vendor", "customerid", "customer", "payee":
			party := schema.FoldName(scalar(child))
			r.unclearCounterparty = r.unclearCounterparty || party == "" || depth > 0 || r.Counterparty != ""
			r.Counterparty = party
		case "to", "sendto", "recipient", "recipients", "cc", "bcc":
			r.unclearRecipients = !eachText(child, r.addRecipients) || seen[name] || r.unclearRecipients
			seen[name] = true
		case "url", "urls", "uri", "host", "hostname":
			r.unclearHosts = !eachText(child, r.addHost) || seen[name] || r.unclearHosts
			seen[name] = true
		}
		r.read(child, depth+1)
	}
}

// foldKey goes to upper case first, since some readers take ſ for s.
func foldKey(key string) string { return keySpelling.Replace(strings.ToLower(strings.ToUpper(key))) }

// scalar gives a string or a number as it was written, and nothing for the rest.
func scalar(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}

// eachText reports whether a value is text, or a list of it, that add accepts.
func eachText(value gjson.Result, add func(string) bool) bool {
	for _, item := range value.Array() {
		if item.Type != gjson.String || strings.TrimSpace(item.Str) != "" && !add(strings.TrimSpace(item.Str)) {
			return false
		}
	}
	return true
}

func (r *argsReader) addRecipients(text string) bool {
	if phoneNumber.MatchString(text) {
		r.recipients = append(r.recipients, text)
		return true
	}
	addresses, err := mail.ParseAddressList(text)
	// A second @ is an address hidden in a name, a comment or a quoted part,
	// which another parser may take for the recipient.
	if err != nil || len(addresses) == 0 || strings.Count(text, "@") != len(addresses) || strings.ContainsAny(text, "\r\n") {
		return false
	}
	for _, address := range addresses {
		if strings.ContainsAny(address.Address, "%!") || strings.Contains(address.Name, "@") { // % and ! ask a server to pass it on
			return false
		}
		r.recipients = append(r.recipients, schema.FoldName(address.Address))
	}
	return true
}

func (r *argsReader) addHost(text string) bool {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	// An IPv6 zone, after a %, could end in any suffix.
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || strings.Contains(text, `\`) || strings.Contains(parsed.Host, "%") {
		return false
	}
	r.hosts = append(r.hosts, schema.FoldName(parsed.Hostname()))
	return true
}
