// Package version tells which build this is.
package version

import "runtime/debug"

// stamped is set by the linker; see the Makefile.
var stamped string

// String returns the version, or "dev" if the build does not know it.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
