package grant

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/schema/op"
)

// findOtherFields looks for a way to a recipient other than the fields that name
// them. No list of such ways could be whole (forwardTo, replyAll, raw, headers),
// so it is the harmless fields that are listed.
func (r *argsReader) findOtherFields(object gjson.Result) {
	for key, value := range object.ForEach {
		plain := !value.IsObject() && !value.IsArray()
		switch foldKey(key.Str) {
		case "to", "sendto", "recipient", "recipients", "cc", "bcc":
			continue
		case "body", "text", "html", "message", "content", "description", "note", "memo", "display":
			if plain {
				continue
			}
		case "subject", "title", "summary", "inreplyto", "references", "messageid", "threadid", "id", "account", "provider", "clientkey", "amountcents":
			if plain && !strings.ContainsAny(value.Str, "\r\n") { // a second line would be a header of its own
				continue
			}
		case "attachments":
			if !slices.ContainsFunc(value.Array(), isNoFile) {
				continue
			}
		}
		if value.Type != gjson.Null {
			r.otherFields = append(r.otherFields, key.Str)
			r.unclearRecipients = r.unclearRecipients || holdsAddress(value)
		}
	}
}

// isNoFile is false of a path, and of a snapshot's description.
func isNoFile(item gjson.Result) bool {
	for key, value := range item.ForEach {
		if value.IsObject() || value.IsArray() || item.Type != gjson.String && !slices.Contains([]string{"path", "size", "sha256"}, key.Str) {
			return true
		}
	}
	return false
}

func holdsAddress(value gjson.Result) bool {
	if value.IsObject() || value.IsArray() {
		for key, child := range value.ForEach {
			if holdsAddress(key) || holdsAddress(child) {
				return true
			}
		}
	}
	return strings.Contains(value.Str, "@") || phoneNumber.MatchString(strings.TrimSpace(value.Str))
}

// declares reports whether every plugin that binds the operation names each of the fields.
func (o *operation) declares(fields []string) bool {
	for _, field := range fields {
		if len(o.templates) == 0 || slices.ContainsFunc(o.templates, func(t *op.Template) bool { return !t.Takes(field) }) {
			return false
		}
	}
	return true
}
