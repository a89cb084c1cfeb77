package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

var (
	varName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	reference = regexp.MustCompile(`\$\{(\w+)(\|[^${}]*)?\}`)
)

// substitution replaces references to declared variables. Its errors show no
// value, which may be bound for a Secret.
type substitution struct {
	vars map[string]string
	// expand waits for a variable's use, so that an unused one cannot tie the
	// cached result to a revision.
	expand func(string) string
}

func substitute(objects []manifest.Object, vars map[string]string, expand func(string) string) error {
	if len(vars) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if !varName.MatchString(name) {
			return fmt.Errorf("vars: %q is not a name; use letters, digits and _, and no digit first", name)
		}
	}
	s := substitution{vars, expand}
	for _, o := range objects {
		title := o.String()
		if err := s.fields(o.Data, nil); err != nil {
			return fmt.Errorf("%s: %s: %w", o.Source, title, err)
		}
	}
	return nil
}

func (s substitution) value(v manifest.Value, path []string) (_ manifest.Value, err error) {
	switch typed := v.(type) {
	case string:
		v, err = s.text(typed)
		if err != nil {
			err = fmt.Errorf("%s: %w", strings.Join(path, "."), err)
		}
	case manifest.Map:
		err = s.fields(typed, path)
	case []manifest.Value:
		for i := 0; i < len(typed) && err == nil; i++ {
			typed[i], err = s.value(typed[i], append(path, strconv.Itoa(i)))
		}
	}
	return v, err
}

func (s substitution) fields(m manifest.Map, path []string) (err error) {
	// Keys are set aside first, as one may turn into another that is yet to change.
	var moved []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		m[key], err = s.value(m[key], append(path, key))
		if err != nil {
			return err
		}
		if strings.Contains(key, "${") {
			moved = append(moved, key)
		}
	}
	values := make([]manifest.Value, len(moved))
	for i, key := range moved {
		values[i] = m[key]
		delete(m, key)
	}
	for i, key := range moved {
		renamed, err := s.within(key)
		if _, taken := m[renamed]; taken && err == nil {
			err = errors.New("vars make this key the same as another")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", strings.Join(append(path, key), "."), err)
		}
		m[renamed] = values[i]
	}
	return nil
}

// text gives a number or a boolean for a typed reference that stands alone.
func (s substitution) text(text string) (manifest.Value, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	m := reference.FindStringSubmatch(text)
	if m == nil || m[0] != text {
		return s.within(text)
	}
	value, declared := s.vars[m[1]]
	switch {
	case declared && m[2] == "|int":
		n, err := strconv.ParseInt(s.expand(value), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s: the value of %s is not a whole number", text, m[1])
		}
		return json.Number(strconv.FormatInt(n, 10)), nil
	case declared && m[2] == "|bool":
		value = s.expand(value)
		b, err := limit.ParseBool(value)
		if err != nil || strings.TrimSpace(value) == "" {
			return nil, fmt.Errorf("%s: the value of %s is neither true nor false", text, m[1])
		}
		return b, nil
	}
	return s.within(text)
}

func (s substitution) within(text string) (_ string, err error) {
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		name, kind, typed := strings.Cut(ref[len("${"):len(ref)-1], "|")
		value, declared := s.vars[name]
		switch {
		case !declared:
			return ref
		case typed && (kind == "int" || kind == "bool"):
			err = fmt.Errorf("%s must be a whole value; within text or a key, write ${%s}", ref, name)
		case typed:
			err = fmt.Errorf("${%s|…}: only |int and |bool may follow a name", name)
		}
		return s.expand(value)
	})
	return text, err
}
