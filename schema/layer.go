package schema

import (
	"encoding/json"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"

	"github.com/charter-controller/charter/schema/op"
)

// Layers is the industry, franchise and company layers, merged.
type Layers struct {
	Laws      []*Law              // of every layer
	Standards map[string]Standard // by id; the later layer wins
	Texts     map[string]Text     // by path within a layer; the later layer wins
	Bounds    Bounds
}

// Law blocks operations for every employee, or reserves them to an owner.
// Its prose is for people, and isn't kept.
type Law struct {
	Title           string
	Ceiling         []Ref // operations and patterns
	ReservedToOwner bool
	At              Pos
}

// Standard is a fact about the company. Without a value it is an open question.
type Standard struct {
	ID     string
	Value  json.RawMessage
	Digest Digest
	At     Pos

	pages Pages // if it is OwnerPages
}

// Text is prose that a model can read.
type Text struct {
	Title, Body string
	Digest      Digest
	At          Pos
}

// Bound names one limit on what the whole company may do unattended.
type Bound uint8

const (
	BoundSpendPerOperation Bound = iota
	BoundSpendPerDay
	BoundSpendPerCounterpartyDay
	BoundIrreversiblePerDay
	BoundGrantFreshness
)

var boundIDs = [...]string{
	"company.unattended.spend_per_operation_cents",
	"company.unattended.spend_per_day_cents",
	"company.unattended.spend_per_counterparty_day_cents",
	"company.unattended.irreversible_per_day",
	"company.unattended.grant_freshness_secs",
}

// String is the id of the standard that sets the bound.
func (b Bound) String() string { return boundIDs[b] }

// Unlimited is the value of a limit or bound that isn't set.
const Unlimited = math.MaxInt64

// Bounds is indexed by Bound.
type Bounds [len(boundIDs)]int64

// layerNames is in order from the lowest.
var layerNames = []string{"industry", "franchise", "company"}

type layer struct {
	laws      []*Law
	standards map[string]Standard
	texts     map[string]Text
}

func mergeLayers(layers []layer) Layers {
	merged := Layers{Standards: map[string]Standard{}, Texts: map[string]Text{}}
	for _, l := range layers {
		merged.Laws = append(merged.Laws, l.laws...)
		maps.Copy(merged.Texts, l.texts)
		for id, standard := range l.standards {
			// An open question doesn't unsay a lower layer's answer.
			if standard.Value != nil || merged.Standards[id].Value == nil {
				merged.Standards[id] = standard
			}
		}
	}
	for bound, id := range boundIDs {
		merged.Bounds[bound] = Unlimited
		if value, err := strconv.ParseInt(string(merged.Standards[id].Value), 10, 64); err == nil {
			merged.Bounds[bound] = value
		}
	}
	return merged
}

func (r *reader) layer(folder entry) layer {
	l := layer{standards: map[string]Standard{}, texts: map[string]Text{}}
	name, _ := nearMiss(folder.Name, slices.Values(layerNames))
	marker := strings.ToUpper(name) + ".md"
	prose := []string{"vocabulary", "parties", "rules", "workflows", "reference"}
	found := r.open(folder, append([]string{marker, "laws", "standards"}, prose...)...)
	addText := func(file entry) {
		n, body := r.document(file, proseFormat)
		if n == nil {
			return
		}
		l.texts[strings.TrimPrefix(file.path, folder.path+"/")] = Text{n.get("rule", "term", "party", "name", "title").text(), body, DigestOf(string(n.json()), body), file.at()}
	}
	addText(found[marker])
	for _, name := range prose {
		r.eachMarkdown(found[name], false, addText)
	}
	r.eachMarkdown(found["laws"], true, func(file entry) {
		if law := r.law(file); law != nil {
			l.laws = append(l.laws, law)
		}
	})
	r.eachMarkdown(found["standards"], true, func(file entry) { r.addStandard(l.standards, file) })
	return l
}

// eachMarkdown walks a typed folder. In one whose files restrict, anything
// that isn't Markdown is an error.
func (r *reader) eachMarkdown(folder entry, restricts bool, read func(entry)) {
	if folder.path == "" || !r.is(folder, EntryFolder) {
		return
	}
	for _, e := range r.list(folder) {
		switch extension := strings.ToLower(path.Ext(e.Name)); {
		case e.Kind == EntryFolder:
			r.eachMarkdown(e, restricts, read)
		case strings.EqualFold(stem(e.Name), "README"):
			r.misplaced(e)
		case extension == ".md" || extension == ".markdown":
			read(e)
		case restricts:
			r.Errorf(e.at(), "only .md files hold in %s/; rename this or move it", folder.path)
		default:
			r.unread(e, "it reads .md files here")
		}
	}
}

func (r *reader) law(file entry) *Law {
	n := r.values(file, lawFormat)
	if n == nil {
		return nil
	}
	law := &Law{Title: n.get("law").text(), ReservedToOwner: n.get("reserved_to") != nil, At: n.get("law").keyAt}
	before := len(r.Diagnostics)
	for _, listed := range n.get("ceiling").refs() {
		for name := range strings.SplitSeq(listed.Name, ",") {
			if ref := (Ref{strings.TrimSpace(name), listed.At}); ref.Name != "" && r.pattern(ref) {
				law.Ceiling = append(law.Ceiling, ref)
			}
		}
	}
	if len(law.Ceiling) > maxEntries {
		r.Errorf(law.At, "the law lists %d operations, and the limit is %d", len(law.Ceiling), maxEntries)
		return nil
	}
	if len(law.Ceiling) == 0 && !n.pruned && len(r.Diagnostics) == before {
		r.Warnf(law.At, "this law lists no operation in `ceiling`, so nothing enforces it")
	}
	return law
}

func (r *reader) pattern(name Ref) bool {
	if !r.short(name) {
		return false
	}
	_, err := op.ParsePattern(name.Name)
	if err != nil {
		r.Errorf(name.At, "%v", err)
	}
	return err == nil
}

func (r *reader) addStandard(standards map[string]Standard, file entry) {
	n, body := r.document(file, standardFormat)
	if n == nil {
		return
	}
	id, value := n.get("id"), n.get("value")
	if twin, taken := standards[id.value]; taken {
		r.Errorf(id.at, "the standard %s is also in %s", id.value, twin.At)
	}
	standard := Standard{ID: id.value, Value: value.json(), Digest: DigestOf(string(n.json()), body), At: id.at}
	meant, near := nearMiss(id.value, slices.Values(boundIDs[:]))
	switch {
	case id.value == OwnerPages:
		standard.pages = r.pages(value)
	case near && meant == id.value && value != nil:
		standard.Value, standard.At = r.boundValue(id.value, value), value.at
	case near && meant == id.value && n.pruned:
	case near && meant == id.value:
		r.Warnf(id.at, "%s has no value, so it bounds nothing yet", id.value)
	case near || strings.HasPrefix(id.value, "company.unattended."):
		r.Errorf(id.at, "unknown bound %q%s", id.value, DidYouMean(id.value, slices.Values(boundIDs[:])))
	}
	standards[id.value] = standard
}

var (
	wholeNumber = regexp.MustCompile(`^(0|[1-9][0-9]{0,14})$`)
	moneyAmount = regexp.MustCompile(`^[$€£] ?([1-9][0-9]{0,9})(?:\.([0-9]{2}))?$`)
)

func (r *reader) boundValue(id string, value *node) json.RawMessage {
	if value.is(cue.IntKind|cue.StringKind) && wholeNumber.MatchString(value.value) {
		return json.RawMessage(value.value)
	}
	if !strings.HasSuffix(id, "_cents") {
		r.Errorf(value.at, "this bound must be a whole number, not %s", value.describe())
	} else if amount := moneyAmount.FindStringSubmatch(value.value); amount != nil {
		r.Errorf(value.at, "this bound is in cents; for %s write %s%s", value.describe(), amount[1], (amount[2] + "00")[:2])
	} else {
		r.Errorf(value.at, "this bound must be a whole number of cents, such as 50000 for 500.00, not %s", value.describe())
	}
	return nil
}
