package forgejo

import "slices"

// The levels of access, from the lowest.
const (
	LevelNone  = "none"
	LevelRead  = "read"
	LevelWrite = "write"
	LevelAdmin = "admin"
	LevelOwner = "owner"
)

var levels = []string{LevelNone, LevelRead, LevelWrite, LevelAdmin, LevelOwner}

// AtLeast reports whether a level gives all that another does. A level that is not known is the lowest.
func AtLeast(level, other string) bool {
	return slices.Index(levels, level) >= slices.Index(levels, other)
}

// MoreVisible reports whether more people can see an account with the first visibility.
func MoreVisible(visibility, than string) bool {
	order := []string{"private", "limited", "public"}
	return slices.Index(order, visibility) > slices.Index(order, than)
}
