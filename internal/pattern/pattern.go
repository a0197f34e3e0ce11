// Package pattern reads the globs of protections as the servers do, and tells whether two rules can match the same branch.
package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/forgefleet/forgefleet/internal/forgejo"
)

// Branches are those that the name of a rule matches.
type Branches struct {
	// plain is the name, unless that is a glob.
	plain string
	// program is nil until it is needed, if the branch comes from [Named].
	program *syntax.Prog
	// budget pays for comparisons. It is nil if the branch comes from [Named].
	budget *Budget
}

// Named returns just one branch.
func Named(branch string) Branches { return Branches{plain: branch} }

// OfRule reads the name of a rule. The servers take an invalid glob for a branch's name, so that comes back beside the error.
func (b *Budget) OfRule(server forgejo.Version, name string) (Branches, error) {
	if !b.take(name, compileWork) {
		return Branches{budget: b}, errSpent
	}
	if !strings.ContainsAny(name, `*?\[]{}`) {
		return Branches{name, compileName(name), b}, nil
	}
	expression, err := parseGlob(server, name)
	if err != nil {
		return Branches{program: compileName(name), budget: b}, err
	}
	return Branches{program: compile(expression), budget: b}, nil
}

// OfTags reads the pattern of a tag protection, for [Branches.Overlaps] alone. It may match more than the server's, and does so if it is invalid.
func (b *Budget) OfTags(server forgejo.Version, pattern string) Branches {
	anything := &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyChar}}}
	if !b.take(pattern, compileWork) {
		return Branches{budget: b}
	}
	expression, err := parseGlob(server, pattern)
	if isRegexp(pattern) {
		if expression, err = syntax.Parse(pattern[1:len(pattern)-1], syntax.Perl); err == nil {
			expression = unanchored(expression, anything)
		}
	}
	if err != nil {
		expression = anything
	}
	return Branches{program: compile(expression), budget: b}
}

// unanchored lets anything stand before and after a regular expression, unless it starts with ^ or ends with $.
func unanchored(expression, anything *syntax.Regexp) *syntax.Regexp {
	parts := []*syntax.Regexp{expression}
	if expression.Op == syntax.OpConcat {
		parts = expression.Sub
	}
	if parts[0].Op != syntax.OpBeginText {
		parts = slices.Insert(slices.Clone(parts), 0, anything)
	}
	if parts[len(parts)-1].Op != syntax.OpEndText {
		parts = append(slices.Clone(parts), anything)
	}
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: parts}
}

func compileName(name string) *syntax.Prog {
	return compile(&syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune(name)})
}

func compile(expression *syntax.Regexp) *syntax.Prog {
	program, _ := syntax.Compile(expression.Simplify()) // It never fails.
	return program
}

// IsPlain reports whether the rule names one branch and is no glob.
func (b Branches) IsPlain() bool { return b.plain != "" }

// Overlaps reports whether some branch is among both. It says so too if that is too hard to tell.
func (b Branches) Overlaps(other Branches) bool {
	if b.IsPlain() && other.IsPlain() {
		// The servers match a plain name in any letter case.
		return strings.EqualFold(b.plain, other.plain)
	}
	return mayExist([]Branches{b, other}, nil)
}

// MayGovern reports whether the rule can match one of the wanted branches. A wanted name is one
// branch, whereas a rule's plain name matches in any letter case: REL-1 can govern a branch of rel-*.
func (b Branches) MayGovern(wanted Branches) bool {
	if !b.IsPlain() || wanted.IsPlain() || b.budget == nil || !b.budget.take(b.plain, compileWork) {
		return b.Overlaps(wanted)
	}
	anyCase := &syntax.Regexp{Op: syntax.OpConcat}
	for _, letter := range b.plain {
		cases := []rune{letter, letter}
		for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
			cases = append(cases, other, other)
		}
		slices.Sort(cases)
		anyCase.Sub = append(anyCase.Sub, &syntax.Regexp{Op: syntax.OpCharClass, Rune: cases})
	}
	return mayExist([]Branches{{program: compile(anyCase), budget: b.budget}, wanted}, nil)
}

// Within reports whether each of the branches is surely among some of the others.
func (b Branches) Within(others []Branches) bool {
	if b.IsPlain() {
		return slices.ContainsFunc(others, b.Overlaps)
	}
	return len(others) > 0 && !mayExist([]Branches{b}, others)
}
