package e2e

import (
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
