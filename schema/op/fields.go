package op

import "slices"

// Field is an argument that a template names.
type Field struct {
	Name     string
	Required bool
	List     bool
	Cents    bool // it is turned into dollars
}

// Fields returns the arguments that the template names, in order and each once.
func (t *Template) Fields() []Field {
	var fields []Field
	add := func(f Field) {
		if i := slices.IndexFunc(fields, func(known Field) bool { return known.Name == f.Name }); i < 0 {
			fields = append(fields, f)
		} else if f.Required {
			fields[i] = f
		}
	}
	for _, w := range t.words {
		if w.flag != "" {
			add(Field{Name: w.field, List: w.list})
		}
		for _, s := range w.slots {
			add(Field{Name: s.field, Required: true, Cents: s.dollars})
		}
	}
	return fields
}
