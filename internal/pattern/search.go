package pattern

import (
	"cmp"
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// maxSteps bounds a search, which a few globs could otherwise keep going for ever. Rules that people write take far fewer.
const maxSteps = 50_000

// searchWork and letterWork are what a search, and each letter that it tries, cost its budget besides the steps.
const searchWork, letterWork = 20, 5

// A state has, for each program, the instructions at which it stands after some text.
type state [][]uint32

// A search runs several programs side by side on all texts.
type search struct {
	programs []*syntax.Prog
	steps    int
	budget   *Budget
}

// newSearch returns nil if the budget is spent.
func newSearch(all []Branches) *search {
	s := &search{budget: &Budget{}}
	for _, branches := range all {
		s.budget = cmp.Or(branches.budget, s.budget)
	}
	for _, branches := range all {
		if branches.program == nil && s.budget.take(branches.plain, checkWork) {
			branches.program = compileName(branches.plain)
		}
		s.programs = append(s.programs, branches.program)
	}
	if s.budget.Spent() {
		return nil
	}
	s.budget.used += searchWork
	return s
}

func (s *search) count(steps int) {
	s.steps += steps
	s.budget.used += steps
}

// mayExist reports whether some text matches all of some programs and none of the others, or whether the search gave up.
func mayExist(all, none []Branches) bool {
	s := newSearch(slices.Concat(all, none))
	if s == nil {
		return true
	}
	var start state
	for _, program := range s.programs {
		start = append(start, s.follow(program, nil, uint32(program.Start))) //nolint:gosec // It is an index.
	}
	seen := map[string]bool{start.key(): true}
	for open := []state{start}; len(open) > 0; {
		here := open[len(open)-1]
		open = open[:len(open)-1]
		matches := s.matches(here)
		if !slices.Contains(matches[:len(all)], false) && !slices.Contains(matches[len(all):], true) {
			return true
		}
		for _, letter := range s.letters(here) {
			if s.steps > maxSteps || s.budget.Spent() {
				return true
			}
			next := s.step(here, letter)
			stuck := slices.ContainsFunc(next[:len(all)], func(at []uint32) bool { return len(at) == 0 })
			if key := next.key(); !stuck && !seen[key] {
				seen[key], open = true, append(open, next)
			}
		}
	}
	return false
}

// follow adds the instructions that can be reached from one without reading a character.
func (s *search) follow(program *syntax.Prog, at []uint32, pc uint32) []uint32 {
	s.count(1)
	i, has := slices.BinarySearch(at, pc)
	if has {
		return at
	}
	at = slices.Insert(at, i, pc)
	switch inst := program.Inst[pc]; inst.Op {
	case syntax.InstAlt:
		return s.follow(program, s.follow(program, at, inst.Out), inst.Arg)
	case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth: // To pass over ^ or \b can only match more.
		return s.follow(program, at, inst.Out)
	default:
		return at
	}
}

func (s *search) step(here state, letter rune) state {
	s.budget.used += letterWork + len(here)
	next := make(state, len(here))
	for i, program := range s.programs {
		s.count(len(here[i]))
		for _, pc := range here[i] {
			if inst := &program.Inst[pc]; inst.MatchRune(letter) {
				next[i] = s.follow(program, next[i], inst.Out)
			}
		}
	}
	return next
}

// letters returns one character of each run that all the programs treat alike.
func (s *search) letters(here state) (letters []rune) {
	for i, program := range s.programs {
		for _, pc := range here[i] {
			for _, bound := range program.Inst[pc].Rune {
				letters = append(letters, bound, bound+1)
			}
		}
	}
	s.budget.used += len(letters)
	slices.Sort(letters)
	return slices.Compact(letters)
}

func (s *search) matches(here state) []bool {
	matches := make([]bool, len(here))
	for i, program := range s.programs {
		matches[i] = slices.ContainsFunc(here[i], func(pc uint32) bool { return program.Inst[pc].Op == syntax.InstMatch })
	}
	return matches
}

func (here state) key() string {
	var key []byte
	for _, at := range here {
		key = binary.AppendUvarint(key, uint64(len(at)))
		for _, pc := range at {
			key = binary.AppendUvarint(key, uint64(pc))
		}
	}
	return string(key)
}
