package queue

import (
	"container/heap"
	"container/list"
)

// A rota holds the ready items of one class, and lets tenants take turns.
type rota[T comparable] struct {
	lines  map[string]*line[T]
	turns  list.List // of *line, the next one first
	passed int       // turns that have gone to other classes since this one's last
}

// A line holds one tenant's items in the order in which they fell due, whenever they
// were added. Resyncs that share a list page thus stay together in a backlog that moves.
type line[T comparable] struct {
	tenant string
	items  timeline[T]
	turn   *list.Element
}

func (r *rota[T]) empty() bool { return len(r.lines) == 0 }

func (r *rota[T]) push(it *item[T]) {
	l := r.lines[it.Tenant]
	if l == nil {
		if r.lines == nil {
			r.lines = map[string]*line[T]{}
		}
		l = &line[T]{tenant: it.Tenant}
		l.turn, r.lines[it.Tenant] = r.turns.PushBack(l), l
	}
	heap.Push(&l.items, it)
}

// first returns the next line whose tenant may go, or nil.
func (r *rota[T]) first(may func(tenant string) bool) *line[T] {
	for turn := r.turns.Front(); turn != nil; turn = turn.Next() {
		if l := turn.Value.(*line[T]); may(l.tenant) {
			return l
		}
	}
	return nil
}

func (r *rota[T]) remove(it *item[T]) {
	l := r.lines[it.Tenant]
	if heap.Remove(&l.items, it.index); len(l.items) == 0 {
		r.turns.Remove(l.turn)
		delete(r.lines, it.Tenant)
	}
}
