package trigger_test

import (
	"testing"

	"github.com/charter-controller/charter/controller/trigger/triggertest"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestAScheduleGoesByItsEmployeesZone(t *testing.T) {
	files := triggertest.Ada(`{"type": "schedule", "cron": "0 9 * * *"}`).With(schematest.Files{"charter.yaml": schematest.Charter + "timezone: Asia/Dubai"})
	for controls, hourInUTC := range map[string]int{"": 5, "inputs: {timezone: Asia/Tokyo}": 0} {
		w := triggertest.New(t, files.With(schematest.Files{"employees/ada/controls.yaml": controls}))
		m := w.Manager()
		w.Until("it is due", func() bool { return !m.Health("ada", "job").Next.IsZero() })
		if next := m.Health("ada", "job").Next.UTC(); next.Hour() != hourInUTC {
			t.Errorf("with the controls %q it is due at %s", controls, next)
		}
	}
}
