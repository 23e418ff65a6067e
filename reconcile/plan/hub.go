package plan

// hub is where work passes from any of some employees to any of others. With
// hubs, the graph stays linear when everyone may reach everyone.
type hub struct{ kind, name string }

const (
	hubEmployee = "employee" // no hub, but a vertex all the same
	hubEvent    = "event"
	hubRelay    = "relay" // any event of one plugin
	hubMessage  = "message"
	hubReply    = "reply"
	hubTeam     = "team"
	hubStore    = "store"
)

func (h hub) label() string {
	switch h.kind {
	case hubEmployee:
		return h.name
	case hubEvent:
		return Plain(h.name)
	case hubRelay:
		return h.name + ".*"
	case hubMessage:
		return "a message"
	case hubReply:
		return "a reply"
	}
	return h.kind + " " + h.name
}

// stop is a hub's number. Profiles hold these, so that linking a large company looks up no names.
type stop int32

// stops gives each hub a number when it is first met.
type stops struct {
	numbers map[hub]stop
	hubs    []hub
}

func (s *stops) of(h hub) stop {
	number, known := s.numbers[h]
	if !known {
		number, s.hubs = stop(len(s.hubs)), append(s.hubs, h)
		set(&s.numbers, h, number)
	}
	return number
}

func (s *stops) ofAll(hubs []hub) []stop {
	numbers := make([]stop, len(hubs))
	for i, h := range hubs {
		numbers[i] = s.of(h)
	}
	return numbers
}

func (s *stops) ofEmployees(slugs []string) (numbers []stop) {
	for _, slug := range slugs {
		numbers = append(numbers, s.of(hub{hubEmployee, slug}))
	}
	return numbers
}
