package brake

import (
	"testing"
	"time"
)

func TestTally(t *testing.T) {
	var count tally
	for i, step := range []struct {
		minute         int64
		release        string
		held, admitted bool
		why            string
	}{
		{0, "", true, true, "the first"},
		{30, "", true, true, "the second"},
		{61, "", true, true, "the first is over an hour old"},
		{90, "", true, false, "the third within an hour"},
		{9000, "", true, false, "time alone releases nothing"},
		{9000, "a", true, true, "a release starts the count again"},
		{9000, "a", true, true, "the second after it"},
		{9000, "a", true, false, "the same value releases only once"},
		{9000, "", true, false, "nor does removing it"},
		{9000, "b", true, true, "another value"},
		{9000, "b", true, true, "the second after that"},
		{9000, "b", false, false, "the third, with nothing held yet"},
		{9061, "b", false, true, "an hour later, with nothing held any more"},
	} {
		if got := count.admit(step.release, 2, time.Unix(1e9+60*step.minute, 0), func() bool { return step.held }); got != step.admitted {
			t.Errorf("step %d, %s: got %t", i, step.why, got)
		}
	}
}
