package rule

import (
	"iter"
	"strings"
)

// Set is the functions that share one counter: a bit for each, or Others alone.
type Set uint64

// Others is written "*": every function that has no rule of its own.
const Others Set = 1 << 63

const everyFunction Set = 1<<NumFunctions - 1

// SetOf returns the set of the given functions.
func SetOf(functions ...Function) Set {
	var s Set
	for _, f := range functions {
		s |= 1 << f
	}
	return s
}

// ParseSet reads a function, a comma list of functions, or "*". Empty text is the empty set.
func ParseSet(text string) (Set, error) {
	if strings.TrimSpace(text) == "" {
		return 0, nil
	}
	var s Set
	for name := range strings.SplitSeq(text, ",") {
		switch strings.TrimSpace(name) {
		case "":
			return 0, fieldError(FieldName, "%.40q has a comma with no name beside it; write GetTicker,GetDepth", text)
		case "*":
			s |= Others
		default:
			f, err := ParseFunction(name)
			if err != nil {
				return 0, err
			}
			s |= SetOf(f)
		}
	}
	if err := s.validate(); err != nil {
		return 0, err
	}
	return s, nil
}

func (s Set) validate() error {
	if s != Others && s&^everyFunction != 0 {
		return fieldError(FieldName, "* cannot be part of a list; write * alone, or a list such as GetTicker,GetDepth")
	}
	return nil
}

// Has reports whether f is named in the set. Others names no function.
func (s Set) Has(f Function) bool { return s&everyFunction&(1<<f) != 0 }

// All yields the functions named in the set, in order.
func (s Set) All() iter.Seq[Function] {
	return func(yield func(Function) bool) {
		for f := range Function(NumFunctions) {
			if s.Has(f) && !yield(f) {
				return
			}
		}
	}
}

func (s Set) String() string {
	if s == Others {
		return "*"
	}
	var names []string
	for f := range s.All() {
		names = append(names, f.String())
	}
	return strings.Join(names, ",")
}

// MarshalText writes the comma list, or "*".
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what ParseSet reads.
func (s *Set) UnmarshalText(text []byte) error { return unmarshal(s, text, ParseSet) }
