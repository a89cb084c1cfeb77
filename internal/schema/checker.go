package schema

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// defaultMinor is the Kubernetes version whose rules apply if the cluster's is not known.
// It is the version of the API server that the tests compare with.
const defaultMinor = 34

// checker records the problems of one part of an object. In its methods, name is the
// path of a field below that part, or "" for the part itself.
type checker struct {
	path string
	// minor is the cluster's minor version.
	minor uint
	// partial is Apply.Partial.
	partial  bool
	problems *[]Problem
}

// at returns the checker for a field.
func (c checker) at(name string) checker {
	if name != "" {
		c.path = below(c.path, name)
	}
	return c
}

// item returns the checker for an item of a list.
func (c checker) item(name string, i int) checker {
	return c.at(name + "[" + strconv.Itoa(i) + "]")
}

func (c checker) add(name, message string, fault Fault) {
	*c.problems = append(*c.problems, Problem{c.at(name).path, message, fault})
}

func (c checker) refuse(when bool, name, message string) {
	if when {
		c.add(name, message, BadValue)
	}
}

// refuseIfWhole is refuse for a rule that depends on the absence of a field, or on its default, and so cannot judge a patch.
func (c checker) refuseIfWhole(when bool, name, message string) {
	c.refuse(when && !c.partial, name, message)
}

func (c checker) require(given bool, name string) { c.requireFor(given, name, "") }

// requireFor is require with the circumstances, such as "for a TLS Secret".
func (c checker) requireFor(given bool, name, circumstances string) {
	if !given && !c.partial {
		c.add(name, strings.TrimSpace("is required "+circumstances), Missing)
	}
}

// adopt records the errors of one of Kubernetes' own validators, without the values that they quote.
func (c checker) adopt(errs field.ErrorList) {
	for _, err := range errs {
		name := err.Field
		if name == (*field.Path)(nil).String() {
			name = ""
		}
		switch {
		case err.Type == field.ErrorTypeRequired && c.partial:
		case err.Type == field.ErrorTypeRequired:
			c.add(name, strings.TrimSuffix("is required: "+err.Detail, ": "), Missing)
		default:
			c.add(name, withoutExamples(err.Detail), BadValue)
		}
	}
}

// withoutExamples cuts the examples and the regular expression from one of Kubernetes' messages.
func withoutExamples(message string) string {
	message, _, _ = strings.Cut(message, " (e.g. ")
	return message
}

// format checks a text that is not empty, with a validator that returns its reasons.
func (c checker) format(name, value string, validate func(string) []string) {
	if value == "" {
		return
	}
	if reasons := validate(value); len(reasons) > 0 {
		c.add(name, withoutExamples(reasons[0]), BadValue)
	}
}

// requireFormat is format for a text that must not be empty.
func (c checker) requireFormat(name, value string, validate func(string) []string) {
	c.require(value != "", name)
	c.format(name, value, validate)
}

// oneOf checks a field that has a fixed set of values. An empty value passes, as most such fields have a default.
func oneOf[T ~string](c checker, name string, value T, allowed ...string) {
	if value != "" && !slices.Contains(allowed, string(value)) {
		c.add(name, "must be one of "+strings.Join(allowed, ", "), BadValue)
	}
}

func requireOneOf[T ~string](c checker, name string, value T, allowed ...string) {
	c.require(value != "", name)
	oneOf(c, name, value, allowed...)
}

// atLeast checks a number, unless it is nil.
func atLeast[T int32 | int64](c checker, name string, value *T, least T) {
	if value != nil && *value < least {
		c.add(name, "must be at least "+strconv.FormatInt(int64(least), 10), BadValue)
	}
}

// between checks a number, unless it is nil.
func between[T int32 | int64](c checker, name string, value *T, least, most T) {
	if value != nil && (*value < least || *value > most) {
		c.add(name, "must be from "+strconv.FormatInt(int64(least), 10)+" to "+strconv.FormatInt(int64(most), 10), BadValue)
	}
}

// seen holds the keys of a list's earlier items.
type seen[K comparable] map[K]bool

// unique refuses a key that an earlier item had. The zero value is never a repeat.
func (s seen[K]) unique(c checker, name string, key K) {
	var zero K
	c.refuse(key != zero && s[key], name, "repeats an earlier item")
	s[key] = true
}

// countSet counts the pointers that are set in a struct whose fields are alternatives.
func countSet[T any](union T) (n int) {
	v := reflect.ValueOf(union)
	for i := range v.NumField() {
		if f := v.Field(i); f.Kind() == reflect.Pointer && !f.IsNil() {
			n++
		}
	}
	return n
}

// exactlyOne checks how many of a part's alternatives are set.
func (c checker) exactlyOne(count int, alternatives string) {
	c.refuse(count > 1, "", "must have only one of "+alternatives)
	if count == 0 && !c.partial {
		c.add("", "needs one of "+alternatives, Missing)
	}
}
