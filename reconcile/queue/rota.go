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
	items list.List
	turn  *list.Element
}

func (r *rota) empty() bool { return len(r.lines) == 0 }

func (r *rota) push(tenant string, item any) *list.Element {
	l := r.lines[tenant]
	if l == nil {
		if r.lines == nil {
			r.lines = map[string]*line{}
		}
		l = &line{}
		l.turn, r.lines[tenant] = r.turns.PushBack(l), l
	}
	return l.items.PushBack(item)
}

// next ends the first tenant's turn and returns its oldest item, which stays in the rota.
func (r *rota) next() *list.Element {
	l := r.turns.Front().Value.(*line)
	r.turns.MoveToBack(l.turn)
	return l.items.Front()
}

func (r *rota) remove(tenant string, place *list.Element) {
	l := r.lines[tenant]
	if l.items.Remove(place); l.items.Len() == 0 {
		r.turns.Remove(l.turn)
		delete(r.lines, tenant)
	}
}
