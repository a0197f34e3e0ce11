package importer

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

var unfit = regexp.MustCompile(`[^a-z0-9]+`)

// slug turns a name on the server into a DNS label. It depends on that name alone, so it is the
// same in every import. A name that needs more than lower case gets "--" and a hash, which no
// other has, and so My_Repo.js and my-repo-js stay apart. The server ignores case itself.
func slug(name string) string {
	const longest, hashed = 63, len("--12345678")
	name = strings.ToLower(name)
	plain := strings.Trim(unfit.ReplaceAllString(name, "-"), "-")
	if plain == name && len(plain) <= longest {
		return plain
	}
	if plain = strings.TrimRight(plain[:min(len(plain), longest-hashed)], "-"); plain == "" {
		plain = "x"
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s--%x", plain, sum[:4])
}

// within names the resource of something that lives in another. No slug has a dot.
func within(parent, name string) string { return parent + "." + slug(name) }

// unlessDefault returns what spec.name must be.
func unlessDefault[S ~string](name, resource string) S {
	if name == resource {
		return ""
	}
	return S(name)
}
