package operator

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestLiveness(t *testing.T) {
	unready := errors.New("unready")
	for name, tc := range map[string]struct {
		ready, api error
		grace      time.Duration
		fails      bool
	}{
		"ready":                        {nil, nil, time.Minute, false},
		"unready, and the API answers": {unready, nil, time.Minute, true},
		"unready, and it refuses":      {unready, apierrors.NewUnauthorized(""), time.Minute, true},
		"unready in an outage":         {unready, context.DeadlineExceeded, time.Minute, false},
		"unready while etcd is down":   {unready, apierrors.NewInternalError(unready), time.Minute, false},
		"unready while it sheds load":  {unready, apierrors.NewTooManyRequests("", 1), time.Minute, false},
		"no grace period":              {unready, nil, 0, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := &liveness{ready: func() error { return tc.ready }, ask: func(context.Context) error { return tc.api }, grace: func() time.Duration { return tc.grace }}
			ctx, stop := context.WithCancel(t.Context())
			go l.run(ctx)
			time.Sleep(59 * time.Second)
			early := l.check()
			time.Sleep(6 * time.Second)
			late := l.check()
			stop()
			if synctest.Wait(); early != nil || (late != nil) != tc.fails || l.check() != nil {
				t.Errorf("%s: within the grace period %v, after it %v, and in shutdown %v", name, early, late, l.check())
			}
		})
	}
}
