package sandbox

import (
	"os/exec"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

func TestALibrarysChildKeepsItsStatusDuringAPause(t *testing.T) {
	testenv.Need(t, "true")
	testenv.Must(t, AdoptOrphans())
	go ReapOrphans(t.Context())
	resume := PauseReaping()
	defer resume()
	for range 10 {
		cmd := exec.Command("true")
		testenv.Must(t, cmd.Start())
		time.Sleep(20 * time.Millisecond) // The reaper has time to come first.
		testenv.Must(t, cmd.Wait())
	}
}
