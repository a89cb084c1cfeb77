package avp_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/avp"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// replace returns a manifest as JSON, with WORD for each placeholder, and the References that were asked for.
func replace(t *testing.T, text string) (json string, asked []avp.Reference, err error) {
	objects, err := manifest.Parse("a.yaml", []byte(text))
	testenv.Must(t, err)
	err = avp.Replace(objects[0].Data, func(r avp.Reference) (string, error) {
		asked = append(asked, r)
		return "WORD", nil
	})
	return string(manifest.AppendJSON(nil, objects[0].Data)), asked, err
}

func TestAReferenceHasAllThatChoosesTheValue(t *testing.T) {
	_, asked, err := replace(t, `apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    avp.kubernetes.io/path: kv/a
    avp.kubernetes.io/secret-version: "3"
    avp.kubernetes.io/kv-version: "1"
    avp.kubernetes.io/remove-missing: "true"
data: {a: "<short|jsonPath   {.a}| indent 2>", b: "<path:kv/b#inline>"}`)
	want := []avp.Reference{
		{Path: "kv/a", Key: "short", Version: "3", Engine: "1", Modifiers: []string{"jsonPath {.a}", "indent 2"}, Optional: true},
		{Path: "kv/b", Key: "inline", Engine: "1", Optional: true},
	}
	if err != nil || !reflect.DeepEqual(asked, want) {
		t.Errorf("got %#v and %v, want %#v", asked, err, want)
	}
}

func TestWhereAStandInGoes(t *testing.T) {
	for fields, want := range map[string]string{
		`kind: Secret, stringData: "<path:a#b | jsonParse>"`: `"stringData":{"WORD":"WORD"}`,
		`kind: Ant, metadata: {labels: "<path:a#b>"}`:        `"labels":{"WORD":"WORD"}`,
		`kind: Ant, data: "<path:a#b>"`:                      `"data":"WORD"`,
		`kind: Ant, "<path:a#b>": [["<path:a#b>"]]`:          `"<path:a#b>":[["<path:a#b>"]]`,
	} {
		if got, _, err := replace(t, "{apiVersion: v1, "+fields+"}"); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s and %v, want %s", fields, got, err, want)
		}
	}
}

func TestAnErrorNamesTheFieldAndQuotesNoValue(t *testing.T) {
	_, _, err := replace(t, `{apiVersion: v1, kind: Secret, stringData: {a: "<path:a#b | swordfish>"}}`)
	if err == nil || !strings.HasPrefix(err.Error(), "stringData.a: ") || strings.Contains(err.Error(), "swordfish") {
		t.Errorf("got %v", err)
	}
}
