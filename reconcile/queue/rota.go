package queue

import "container/list"

// A rota holds the ready items of one class, and lets tenants take turns.
type rota struct {
	lines  map[string]*line
	turns  list.List // of *line, the next one first
	passed int       // turns that have gone to other classes since this one's last
}

// A line holds one tenant's items, oldest first.
type line struct {
	tenant string
	items  list.List
	turn   *list.Element
}

func (r *rota) empty() bool { return len(r.lines) == 0 }

func (r *rota) push(tenant string, item any) *list.Element {
	l := r.lines[tenant]
	if l == nil {
		if r.lines == nil {
			r.lines = map[string]*line{}
		}
		l = &line{tenant: tenant}
		l.turn, r.lines[tenant] = r.turns.PushBack(l), l
	}
	return l.items.PushBack(item)
}

// first returns the next line whose tenant may go, or nil.
func (r *rota) first(may func(tenant string) bool) *line {
	for turn := r.turns.Front(); turn != nil; turn = turn.Next() {
		if l := turn.Value.(*line); may(l.tenant) {
			return l
		}
	}
	return nil
}

func (r *rota) remove(tenant string, place *list.Element) {
	l := r.lines[tenant]
	if l.items.Remove(place); l.items.Len() == 0 {
		r.turns.Remove(l.turn)
		delete(r.lines, tenant)
	}
}
