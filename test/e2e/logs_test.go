//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/forgefleet/forgefleet/internal/testenv"
)

// logs are those of every replica, from its start to its end.
type logs struct {
	*site
	stop func()

	mu    sync.Mutex // guards lines
	lines []string
}

func (s *site) followLogs() *logs {
	core, err := coreclient.NewForConfig(s.cluster.Config)
	s.check(err)
	ctx, cancel := context.WithCancel(s.Context())
	pods := core.Pods(testenv.Namespace)
	watch, err := pods.Watch(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=forgefleet", FieldSelector: "status.phase=Running"})
	var running sync.WaitGroup
	l := &logs{site: s, stop: func() { cancel(); running.Wait() }}
	s.Cleanup(l.stop)
	s.check(err)

	follow := func(pod string) {
		stream, err := pods.GetLogs(pod, &corev1.PodLogOptions{Container: "forgefleet", Follow: true}).Stream(ctx)
		if err != nil {
			return // checkClean misses its start.
		}
		defer func() { _ = stream.Close() }()
		for lines := bufio.NewScanner(stream); lines.Scan(); {
			l.mu.Lock()
			l.lines = append(l.lines, pod+" "+lines.Text())
			l.mu.Unlock()
		}
	}
	running.Go(func() {
		followed := map[string]bool{}
		for event := range watch.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok && !followed[pod.Name] {
				followed[pod.Name] = true
				running.Go(func() { follow(pod.Name) })
			}
		}
	})
	return l
}

// checkClean stops following them.
func (l *logs) checkClean() {
	l.stop()
	for _, line := range l.lines {
		if !strings.Contains(line, `"level":"INFO"`) {
			l.Error(line)
		}
	}
	all := strings.Join(l.lines, "\n")
	starts, handovers := strings.Count(all, `"msg":"Starting"`), strings.Count(all, `"msg":"Handed over the shards"`)
	if l.Logf("%d lines have %d starts and %d handovers", len(l.lines), starts, handovers); starts < 10 || handovers < 8 {
		l.Error("that is too few to be all")
	}
}
