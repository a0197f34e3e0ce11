package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/forgefleet/forgefleet/internal/testenv/bench"
)

// A record is what the log must say of a write.
type record struct {
	Resource, Instance, Method, Route, RequestID, Outcome string
	Status                                                int
}

var causes = []string{"create", "edit", "drift", "rotation", "deletion", "cleanup"}

// expectRecord takes 0 for a write that got no answer.
func (w *world) expectRecord(r *resource, req bench.Request, status int) {
	outcome := map[int]string{0: "unanswered", 2: "accepted", 3: "refused", 4: "refused", 5: "failed"}[status/100]
	w.unrecorded = append(w.unrecorded, record{r.String(), r.spec.instance, req.Method, req.Path, req.Header.Get("X-Request-Id"), outcome, status})
}

// judgeOutput reads what the operator has said since the last call, and holds it against what it has sent.
func (w *world) judgeOutput() {
	for line := range bytes.Lines(w.Log.Bytes()) {
		w.judgeSecrecy("the log", string(line))
		logged := decode[struct {
			record
			Msg, Cause string
		}](line)
		if logged.Msg != "Sent a write" {
			continue
		}
		i := slices.Index(w.unrecorded, logged.record)
		if i < 0 || logged.RequestID == "" || w.requestIDs[logged.RequestID] || !slices.Contains(causes, logged.Cause) {
			w.violate(ruleRecord, "the record %s has no cause, repeats an id, or matches none of the writes %+v", bytes.TrimSpace(line), w.unrecorded)
			continue
		}
		w.seen["record "+logged.Outcome]++
		w.unrecorded, w.requestIDs[logged.RequestID] = slices.Delete(w.unrecorded, i, i+1), true
	}
	if len(w.unrecorded) > 0 {
		w.violate(ruleRecord, "the write %+v has no record", w.unrecorded[0])
	}
	for _, event := range w.Events {
		w.judgeSecrecy("an Event of "+event.Resource, event.Message)
	}
	w.Log.Reset()
	w.unrecorded, w.Events, w.Requests = nil, nil, nil
}

func (w *world) judgeSecrecy(where, text string) {
	for i, credential := range w.credentials {
		if strings.Contains(text, credential) {
			w.violate(ruleSecrecy, "%s has a credential: %s", where, strings.ReplaceAll(text, credential, fmt.Sprintf("<credential %d>", i)))
		}
	}
}

func (w *world) learn(credentials ...string) {
	for _, credential := range credentials {
		if credential != "" && !slices.Contains(w.credentials, credential) {
			w.credentials = append(w.credentials, credential)
		}
	}
}

// learnFrom finds the credentials in the body of a request or a reply.
func (w *world) learnFrom(body []byte) {
	fields := decode[map[string]json.RawMessage](body)
	w.learn(decode[string](fields["password"]), decode[string](fields["sha1"]), decode[string](fields["token"]), decode[string](fields["client_secret"]))
}

// learnPrivateKey takes the first line after the part that all such keys have in common.
func (w *world) learnPrivateKey(written *corev1.Secret) {
	if lines := strings.Split(string(written.Data[corev1.SSHAuthPrivateKey]), "\n"); len(lines) > 5 {
		w.learn(lines[4])
	}
}
