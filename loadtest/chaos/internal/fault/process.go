package fault

import (
	"errors"
	"sync"
	"time"

	"github.com/forgefleet/forgefleet/loadtest/chaos/internal/world"
	"github.com/forgefleet/forgefleet/shard/member"
)

var processFaults = []kind{
	{name: "kill", inject: onPod(crash)},
	{name: "kill-pod", inject: onPod(func(t *turn) error {
		t.pod.Kill()
		t.sleep(0, 8*time.Second)
		return t.pod.Start(RandomFlags(t.rand))
	})},
	{name: "terminate", inject: onPod(func(t *turn) error {
		t.pod.Terminate()
		t.sleep(0, 3*time.Second)
		return t.pod.Start(RandomFlags(t.rand))
	})},
	{name: "crash-loop", inject: onPod(func(t *turn) (err error) {
		for range 5 {
			t.pod.Kill()
			err = errors.Join(err, t.pod.Restart())
			t.sleep(200*time.Millisecond, 1500*time.Millisecond)
		}
		return err
	})},
	{name: "freeze-briefly", inject: onPod(freezeBriefly)},
	{name: "freeze", inject: onPod(freeze)},
	{name: "kill-all", inject: replaceAll((*world.Pod).Kill)},
	{name: "terminate-all", inject: replaceAll((*world.Pod).Terminate)},
	{name: "freeze-all", inject: func(t *turn) error {
		defer t.claimFleet()()
		for _, p := range t.World.Pods[:world.Replicas] {
			defer p.Freeze()()
		}
		t.sleep(time.Second, 7*time.Second)
		return nil
	}},
	{name: "odd-flags", inject: onPod(func(t *turn) error {
		t.pod.Terminate()
		timings := oneOf(t.rand, member.DefaultTimings(),
			member.Timings{LeaseDuration: 3 * time.Second, RenewDeadline: 2 * time.Second, RetryPeriod: 300 * time.Millisecond},
			member.Timings{LeaseDuration: 6 * time.Second, RenewDeadline: 5 * time.Second, RetryPeriod: 3 * time.Second})
		return t.pod.Start(world.Flags{Timings: timings, Workers: oneOf(t.rand, 2, 8), Shards: 256, KubeQPS: 20})
	})},
}

func onPod(inject func(*turn) error) func(*turn) error {
	return func(t *turn) error {
		defer t.claimPod()()
		return inject(t)
	}
}

// crash has the container restarted within one lease duration.
func crash(t *turn) error {
	t.pod.Kill()
	t.sleep(0, 2*time.Second)
	return t.pod.Restart()
}

func freezeBriefly(t *turn) error {
	defer t.pod.Freeze()()
	t.sleep(300*time.Millisecond, t.pod.Flags().Timings.LeaseDuration-time.Second)
	return nil
}

// freeze lasts until others have taken the pod's shards, and have had time to work on them.
func freeze(t *turn) error {
	defer t.pod.Freeze()()
	lease := t.pod.Flags().Timings.LeaseDuration
	t.sleep(lease+time.Second, lease+5*time.Second)
	return nil
}

func replaceAll(end func(*world.Pod)) func(*turn) error {
	return func(t *turn) (err error) {
		defer t.claimFleet()()
		var ending sync.WaitGroup
		for _, p := range t.World.Pods[:world.Replicas] {
			ending.Go(func() { end(p) })
		}
		ending.Wait()
		for _, p := range t.World.Pods[:world.Replicas] {
			t.sleep(0, 700*time.Millisecond)
			err = errors.Join(err, p.Start(RandomFlags(t.rand)))
		}
		return err
	}
}

var fleetFaults = []kind{
	{name: "reshard", inject: reshard},
	{name: "reshard-twice", inject: func(t *turn) error {
		err := reshard(t)
		t.sleep(0, time.Second)
		return errors.Join(err, reshard(t))
	}},
	{name: "more-replicas-than-shards", inject: func(t *turn) error {
		defer t.claim(&t.spares)()
		err := t.World.Reshard(t.ctx, oneOf(t.rand, 1, 2))
		for _, p := range t.World.Pods[world.Replicas:] {
			err = errors.Join(err, p.Start(RandomFlags(t.rand)))
		}
		t.sleep(4*time.Second, 8*time.Second)
		for _, p := range t.World.Pods[world.Replicas:] {
			oneOf(t.rand, p.Kill, p.Terminate)()
		}
		return errors.Join(err, reshard(t))
	}},
}

func reshard(t *turn) error {
	shards := oneOf(t.rand, 3, 4, 5, 7, 8, 12)
	t.say("to %d", shards)
	t.hit()
	return t.World.Reshard(t.ctx, shards)
}
