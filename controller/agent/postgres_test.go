//go:build servers

package agent_test

import (
	"testing"

	"github.com/charter-controller/charter/controller/store/storetest"
)

func TestMain(m *testing.M) { storetest.OnPostgres(m) }
