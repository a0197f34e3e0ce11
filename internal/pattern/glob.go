package pattern

import (
	"errors"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	gobwas "github.com/gobwas/glob/syntax"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// tokens yields the elements of a glob: an escape, a class, ** or a character.
func tokens(glob string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := glob; rest != ""; {
			size := tokenSize(rest)
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func tokenSize(glob string) int {
	_, size := utf8.DecodeRuneInString(glob)
	switch {
	case strings.HasPrefix(glob, "**"):
		return 2
	case glob[0] == '\\':
		_, escaped := utf8.DecodeRuneInString(glob[1:])
		return 1 + escaped
	case glob[0] == '[':
		for i := 1; i < len(glob); i++ {
			switch glob[i] {
			case ']':
				return i + 1
			case '\\':
				i++
			}
		}
	}
	return size
}

var escape = regexp.MustCompile(`(?s)\\(.)`)

// parseGlob reads a glob as the server does. One star does not cross a slash.
func parseGlob(server forgejo.Version, glob string) (*syntax.Regexp, error) {
	regexpClasses := server.Has(forgejo.RegexpClasses)
	if !regexpClasses {
		if _, err := gobwas.Parse(glob); err != nil {
			return nil, errors.New("brackets must be closed, and hold either one ascending range or a list of characters")
		}
	}
	var expression strings.Builder
	depth := 0
	for t := range tokens(glob) {
		switch {
		case t == "[", t == `\`:
			return nil, errors.New("it has an unfinished " + t)
		case t == "**":
			expression.WriteString(".*")
		case t == "*":
			expression.WriteString("[^/]*")
		case t == "?":
			expression.WriteString("[^/]")
		case t == "{":
			depth++
			expression.WriteString("(?:")
		case t == "," && depth > 0:
			expression.WriteString("|")
		case t == "}" && depth > 0:
			depth--
			expression.WriteString(")")
		case t[0] == '[':
			expression.WriteString(class(t[1:len(t)-1], regexpClasses))
		default:
			expression.WriteString(regexp.QuoteMeta(strings.TrimPrefix(t, `\`)))
		}
	}
	if depth > 0 {
		return nil, errors.New("it has an unfinished {")
	}
	return syntax.Parse(expression.String(), syntax.Perl|syntax.DotNL)
}

// class translates what stands between a glob's brackets.
func class(inner string, regexpClasses bool) string {
	open := "["
	inner, negated := strings.CutPrefix(inner, "!")
	if negated {
		open = "[^"
	}
	if regexpClasses {
		return open + inner + "]"
	}
	if runes := []rune(inner); len(runes) == 3 && runes[1] == '-' {
		return open + quoteInClass(string(runes[0])) + "-" + quoteInClass(string(runes[2])) + "]"
	}
	return open + quoteInClass(escape.ReplaceAllString(inner, "$1")) + "]"
}

func quoteInClass(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), "-", `\-`) }

// CheckGlob returns why the server cannot read a glob, or nil.
func (b *Budget) CheckGlob(server forgejo.Version, glob string) error {
	if !b.take(glob, checkWork) {
		return errSpent
	}
	_, err := parseGlob(server, glob)
	return err
}

var flagGroup = regexp.MustCompile(`\(\?[-imsU]+[:)]`)

func isRegexp(pattern string) bool {
	return len(pattern) >= 2 && pattern[0] == '/' && pattern[len(pattern)-1] == '/'
}

// CheckTags is [Budget.CheckGlob] for the pattern of a tag protection, which can also be a regular expression between
// slashes. It takes no budget, because the schema allows few and short ones.
func CheckTags(server forgejo.Version, pattern string) error {
	if !isRegexp(pattern) {
		_, err := parseGlob(server, pattern)
		return err
	}
	// Ignoring case makes no expression invalid, but has the parser visit every character of each range.
	expression := pattern[1 : len(pattern)-1]
	_, err := syntax.Parse(flagGroup.ReplaceAllStringFunc(expression, func(flags string) string { return strings.ReplaceAll(flags, "i", "s") }), syntax.Perl)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok && !strings.Contains(expression, invalid.Expr) {
		invalid.Expr = expression
	}
	return err
}

// Quote returns the name of a rule that matches just this branch. Of a glob's special characters, Git allows only braces and ],
// and the last stands for itself. Backslashes would do as well, but not every proxy lets them through.
func Quote(branch string) string { return strings.NewReplacer("{", "[{]", "}", "[}]").Replace(branch) }

// Alias returns a longer glob that matches the same names.
func Alias(glob string) string {
	parts, depth := slices.Collect(tokens(glob)), 0
	for i, t := range parts {
		switch {
		case t == "{":
			depth++
		case t == "}" && depth > 0:
			depth--
		case t == ",", t == "}":
			if depth == 0 {
				parts[i] = "[" + t + "]"
			}
		}
	}
	return "{" + strings.Join(parts, "") + "}"
}

// IsAlias reports whether [Alias] leads from the glob to the name, in one step or more.
func IsAlias(name, glob string) bool {
	if len(name) <= len(glob) || !strings.HasPrefix(name, "{") {
		return false
	}
	// Each step after the first only adds braces.
	first := Alias(glob)
	more := max(len(name)-len(first), 0) / 2
	return name == strings.Repeat("{", more)+first+strings.Repeat("}", more)
}
