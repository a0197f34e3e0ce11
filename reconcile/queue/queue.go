package queue

import (
	"container/heap"
	"container/list"
	"context"
	"sync"
	"time"
)

// passLimit is how many turns in a row may go past a waiting class, which thereby
// keeps a tenth of the workers' time.
const passLimit = 9

// A Queue holds each item at most once, either ready or set for a later time.
type Queue[T comparable] struct {
	maxBackground int

	mu         sync.Mutex // guards everything below
	changed    *sync.Cond
	items      map[T]*item[T]
	later      timeline[T]
	timer      *time.Timer
	ready      [Edit + 1]rota
	background int // retries and resyncs between Get and Done
}

type item[T comparable] struct {
	value  T
	tenant string
	class  Class
	at     time.Time
	index  int           // in the timeline, until it is ready
	place  *list.Element // in its rota, once it is ready
}

// New returns a queue for this many workers. Retries and resyncs leave a quarter of
// them, and at least one of two or more, free for edits.
func New[T comparable](workers int) *Queue[T] {
	q := &Queue[T]{maxBackground: max(1, workers-max(1, workers/4)), items: map[T]*item[T]{}}
	q.changed = sync.NewCond(&q.mu)
	return q
}

// Set makes the item ready at the given time, in place of whatever was set before.
// One that is already waiting in that class keeps its turn.
func (q *Queue[T]) Set(value T, tenant string, class Class, at time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if it := q.items[value]; it != nil {
		if it.class == class && (it.at.Equal(at) || it.place != nil && !at.After(now)) {
			return
		}
		q.remove(it)
	}
	it := &item[T]{value: value, tenant: tenant, class: class, at: at}
	q.items[value] = it
	heap.Push(&q.later, it)
	if it.index == 0 {
		q.promote(now)
	}
}

// Remove takes the item out, if it is there.
func (q *Queue[T]) Remove(value T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if it := q.items[value]; it != nil {
		q.remove(it)
	}
}

func (q *Queue[T]) remove(it *item[T]) {
	delete(q.items, it.value)
	if it.place != nil {
		q.ready[it.class].remove(it.tenant, it.place)
	} else {
		heap.Remove(&q.later, it.index)
	}
}

// promote makes ready what has fallen due, and sets the timer for the rest.
func (q *Queue[T]) promote(now time.Time) {
	for len(q.later) > 0 && !q.later[0].at.After(now) {
		it := q.later[0]
		heap.Pop(&q.later)
		it.place = q.ready[it.class].push(it.tenant, it)
		q.changed.Signal()
	}
	if q.timer != nil {
		q.timer.Stop()
	}
	if len(q.later) > 0 {
		q.timer = time.AfterFunc(q.later[0].at.Sub(now), func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.promote(time.Now())
		})
	}
}

// Get waits for the next item and takes it out. The caller must pass the class to
// [Queue.Done] when it has finished. The class is None if ctx has ended.
func (q *Queue[T]) Get(ctx context.Context) (value T, class Class) {
	defer context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.changed.Broadcast()
	})()
	q.mu.Lock()
	defer q.mu.Unlock()
	for ctx.Err() == nil {
		if class = q.nextClass(); class == None {
			q.changed.Wait()
			continue
		}
		if class != Edit {
			q.background++
		}
		it := q.ready[class].next().Value.(*item[T])
		q.remove(it)
		return it.value, class
	}
	return value, None
}

// Done reports that the work on an item of this class has ended.
func (q *Queue[T]) Done(class Class) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if class == Retry || class == Resync {
		q.background--
		q.changed.Signal()
	}
}

func (q *Queue[T]) nextClass() Class {
	lowest, turn := Resync, None
	if q.background >= q.maxBackground {
		lowest = Edit
	}
	for class := Edit; class >= lowest; class-- {
		r := &q.ready[class]
		if !r.empty() && (turn == None || r.passed >= passLimit && r.passed > q.ready[turn].passed) {
			turn = class
		}
	}
	for class := Resync; class <= Edit && turn != None; class++ {
		if !q.ready[class].empty() {
			q.ready[class].passed++
		}
	}
	q.ready[turn].passed = 0
	return turn
}

// Backlog calls visit for each item that is ready and waits for a worker. The queue
// is locked meanwhile.
func (q *Queue[T]) Backlog(visit func(value T, class Class)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for class := Resync; class <= Edit; class++ {
		for _, l := range q.ready[class].lines {
			for e := l.items.Front(); e != nil; e = e.Next() {
				visit(e.Value.(*item[T]).value, class)
			}
		}
	}
}

// timeline is a heap of the items that are not ready yet, earliest first.
type timeline[T comparable] []*item[T]

func (t timeline[T]) Len() int           { return len(t) }
func (t timeline[T]) Less(i, j int) bool { return t[i].at.Before(t[j].at) }

func (t timeline[T]) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].index, t[j].index = i, j
}

func (t *timeline[T]) Push(x any) {
	it := x.(*item[T])
	it.index = len(*t)
	*t = append(*t, it)
}

func (t *timeline[T]) Pop() any {
	last := len(*t) - 1
	it := (*t)[last]
	(*t)[last], *t = nil, (*t)[:last]
	return it
}
