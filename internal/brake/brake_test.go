package brake

import (
	"testing"
	"time"
)

func TestTally(t *testing.T) {
	var count tally
	for i, step := range []struct {
		minute   int64
		release  string
		admitted bool
		why      string
	}{
		{0, "", true, "the first"},
		{30, "", true, "the second"},
		{61, "", true, "the first is over an hour old"},
		{90, "", false, "the third within an hour"},
		{9000, "", false, "time alone releases nothing"},
		{9000, "a", true, "a release starts the count again"},
		{9000, "a", true, "the second after it"},
		{9000, "a", false, "the same value releases only once"},
		{9000, "", false, "nor does removing it"},
		{9000, "b", true, "another value"},
	} {
		if got := count.admit(step.release, 2, time.Unix(1e9+60*step.minute, 0)); got != step.admitted {
			t.Errorf("step %d, %s: got %t", i, step.why, got)
		}
	}
}
