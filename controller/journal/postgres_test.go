//go:build servers

package journal

import (
	"testing"

	"github.com/charter-controller/charter/controller/store/storetest"
)

func TestMain(m *testing.M) { storetest.OnPostgres(m) }
