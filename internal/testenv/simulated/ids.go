package simulated

import "slices"

// An idList is a set in ascending order. The garbage collector need not look into it, a
// page is a slice of it, and adding the newest id moves nothing.
type idList []int64

func (l idList) has(id int64) bool {
	_, found := slices.BinarySearch(l, id)
	return found
}

func (l *idList) add(id int64) {
	if i, found := slices.BinarySearch(*l, id); !found {
		*l = slices.Insert(*l, i, id)
	}
}

func (l *idList) remove(id int64) {
	if i, found := slices.BinarySearch(*l, id); found {
		*l = slices.Delete(*l, i, i+1)
	}
}
