package manifest

import (
	"fmt"
	"testing"
)

func TestDifferences(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{`{"a": [1, {"b": 2}]}`, `{"a": [1, {"b": 2}]}`, "[]"},
		{`{"a": [1, {"b": 2}], "c": 3}`, `{"a": [1, {"b": 0}], "c": "3"}`, "[a[1].b c]"},
		{`{"a": [1]}`, `{"a": [1, 2]}`, "[a]"},
		{`{"a": {"x": 1, "k": 1}}`, `{"a": {"y": 1, "k": 2}}`, "[a a.k]"},
		{`{"a": {}, "b": null}`, `{"a": [], "b": {"c": 1}}`, "[a b]"},
	} {
		a, _ := FromJSON(c.a)
		b, _ := FromJSON(c.b)
		if got := fmt.Sprint(Differences(a, b)); got != c.want {
			t.Errorf("%s and %s: got %s, want %s", c.a, c.b, got, c.want)
		}
	}
}

func TestAPathFindsItsField(t *testing.T) {
	data := Map{"a/b~": []Value{"old"}}
	path, absent := Path{{Key: "a/b~"}, {InList: true}}, Path{{Key: "a/b~"}, {InList: true, Index: 1}}
	path.Replace(data, "new")
	absent.Replace(data, "ignored")
	if path.Get(data) != "new" || absent.Get(data) != nil || path.Pointer() != "/a~1b~0/0" {
		t.Errorf("got %v, and the pointer %s", data, path.Pointer())
	}
}
