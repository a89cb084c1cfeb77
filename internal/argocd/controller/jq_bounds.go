package controller

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// mostCopies limits the steps of an expression that may each hold a copy of a part of the object.
const mostCopies = 24

// hasBoundedMemory reports whether an expression only selects and tests parts of its input. gojq has no limit on memory,
// and one step of arithmetic can take gigabytes. So slipway runs no expression that builds values or defines functions.
func hasBoundedMemory(query *gojq.Query) bool {
	var s screen
	return s.query(query) && s.copies <= mostCopies
}

// screen walks an expression. Each method reports whether its part is allowed.
type screen struct{ copies int }

func (s *screen) query(q *gojq.Query) bool {
	switch {
	case q == nil:
		return true
	case len(q.FuncDefs) > 0, slices.ContainsFunc(q.Patterns, func(p *gojq.Pattern) bool { return p.Name == "" }):
		return false
	case q.Term != nil:
		return s.term(q.Term)
	}
	switch q.Op {
	case gojq.OpPipe, gojq.OpComma, gojq.OpAnd, gojq.OpOr, gojq.OpAlt, gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe:
		return s.queries(q.Left, q.Right)
	default:
		return false
	}
}

func (s *screen) queries(all ...*gojq.Query) bool {
	return !slices.ContainsFunc(all, func(q *gojq.Query) bool { return !s.query(q) })
}

func (s *screen) term(t *gojq.Term) bool {
	for _, suffix := range t.SuffixList {
		if suffix.Iter {
			s.copies++
		}
		if suffix.Index != nil && !s.index(suffix.Index) {
			return false
		}
	}
	switch t.Type {
	case gojq.TermTypeIdentity, gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeRecurse:
		s.copies++
		return true
	case gojq.TermTypeString:
		return isPlain(t.Str)
	case gojq.TermTypeIndex:
		return s.index(t.Index)
	case gojq.TermTypeUnary:
		return s.term(t.Unary.Term)
	case gojq.TermTypeQuery:
		return s.query(t.Query)
	case gojq.TermTypeTry:
		return s.queries(t.Try.Body, t.Try.Catch)
	case gojq.TermTypeIf:
		parts := []*gojq.Query{t.If.Cond, t.If.Then, t.If.Else}
		for _, branch := range t.If.Elif {
			parts = append(parts, branch.Cond, branch.Then)
		}
		return s.queries(parts...)
	case gojq.TermTypeArray:
		return t.Array.Query == nil || isLiterals(t.Array.Query)
	case gojq.TermTypeObject:
		return len(t.Object.KeyVals) == 0
	case gojq.TermTypeFunc:
		return s.call(t.Func)
	default:
		return false
	}
}

// index refuses a slice, whose path is not that of a field.
func (s *screen) index(i *gojq.Index) bool {
	return !i.IsSlice && isPlain(i.Str) && s.query(i.Start)
}

func (s *screen) call(f *gojq.Func) bool {
	switch f.Name {
	case "select", "not", "empty", "has", "in", "IN", "type", "length", "first", "last", "contains", "inside", "index",
		"startswith", "endswith", "ltrimstr", "rtrimstr",
		"objects", "arrays", "strings", "numbers", "booleans", "nulls", "values", "scalars":
	case "any", "all", "keys", "to_entries", "tostring", "ascii_downcase", "ascii_upcase":
		s.copies++
	case "test":
		// gojq keeps each regular expression that it compiles, so the object must not supply them.
		s.copies++
		return !slices.ContainsFunc(f.Args, func(q *gojq.Query) bool { return !isLiterals(q) || isCostlyRegexp(q.String()) })
	default:
		return f.Name[0] == '$' && f.Name != "$ENV"
	}
	return s.queries(f.Args...)
}

// isCostlyRegexp reports whether a regular expression may compile to many megabytes, as x{1000} holds 1,000 copies of x.
func isCostlyRegexp(pattern string) bool {
	const longestWithCounts = 100
	return strings.Contains(pattern, "{") && len(pattern) > longestWithCounts
}

// isPlain reports whether a string has no interpolation.
func isPlain(text *gojq.String) bool { return text == nil || len(text.Queries) == 0 }

// isLiterals reports whether a query is only strings and numbers, with commas between them.
func isLiterals(q *gojq.Query) bool {
	if q.Term == nil {
		return q.Op == gojq.OpComma && len(q.FuncDefs) == 0 && isLiterals(q.Left) && isLiterals(q.Right)
	}
	isLiteral := q.Term.Type == gojq.TermTypeNumber || q.Term.Type == gojq.TermTypeString && isPlain(q.Term.Str)
	return isLiteral && len(q.FuncDefs) == 0 && len(q.Term.SuffixList) == 0
}
