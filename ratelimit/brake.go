package ratelimit

import (
	"math"
	"time"
)

const (
	// defaultPause is for a refusal that does not say how long to wait.
	defaultPause = time.Second
	// longestPause bounds what a server may ask for, in case it errs.
	longestPause = 15 * time.Minute
	// doubling is the time in which a recovering fleet doubles its rate.
	doubling = 5 * time.Second
	// slowest is the least part of its rate from which a fleet recovers.
	slowest = 1.0 / 16
)

// A brake slows a member below its grant: nothing until pauseUntil, a part of it until
// holdUntil, and from then on twice as much every few seconds. The zero brake is off.
//
// The member that applies it writes it to the ledger once. Each of the others runs the
// same course from when it reads that, so recovery costs no writes and compares no clocks.
type brake struct {
	pauseUntil, holdUntil time.Time
	part                  float64
}

func newBrake(now time.Time, pause, hold time.Duration, part float64) brake {
	pause = min(pause, longestPause)
	return brake{pauseUntil: now.Add(pause), holdUntil: now.Add(max(pause, min(hold, longestPause))), part: part}
}

// allows returns the part of its grant that a member may use, from 0 to 1.
func (b brake) allows(now time.Time) float64 {
	if now.Before(b.pauseUntil) {
		return 0
	}
	return b.partAt(now)
}

// partAt is allows without the pause.
func (b brake) partAt(now time.Time) float64 {
	switch {
	case b.holdUntil.IsZero():
		return 1
	case now.Before(b.holdUntil):
		return b.part
	default:
		return min(1, max(b.part, slowest)*math.Exp2(now.Sub(b.holdUntil).Seconds()/doubling.Seconds()))
	}
}

func (b brake) on(now time.Time) bool { return now.Before(b.holdUntil) || b.partAt(now) < 1 }

// covers reports whether other would add too little to be worth a write.
func (b brake) covers(other brake, now time.Time) bool {
	pausesEnough := !other.pauseUntil.After(now) || !other.pauseUntil.After(b.pauseUntil.Add(defaultPause/4))
	return b.on(now) && pausesEnough && b.partAt(now)*0.75 <= other.partAt(now)
}

// and returns a brake that is as strict as either.
func (b brake) and(other brake, now time.Time) brake {
	return newBrake(now, max(b.pauseUntil.Sub(now), other.pauseUntil.Sub(now), 0),
		max(b.holdUntil.Sub(now), other.holdUntil.Sub(now), 0), min(b.partAt(now), other.partAt(now)))
}

// A notice is what remained of a brake when it was written to the ledger.
type notice struct {
	ID          string  `json:"id"`
	PauseMillis int64   `json:"pauseMillis"`
	HoldMillis  int64   `json:"holdMillis"`
	Part        float64 `json:"part"`
}

func (b brake) notice(id string, now time.Time) *notice {
	return &notice{id, max(b.pauseUntil.Sub(now), 0).Milliseconds(), max(b.holdUntil.Sub(now), 0).Milliseconds(), b.partAt(now)}
}

func (n *notice) brake(now time.Time) brake {
	return newBrake(now, time.Duration(n.PauseMillis)*time.Millisecond, time.Duration(n.HoldMillis)*time.Millisecond, n.Part)
}
