package fetch

import "testing"

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"chart from https://u:p@host/charts?sig=a%2Fb&se=1 at 1.0.0": "chart from https://host/charts?[hidden] at 1.0.0",
		`"http://host/v.yaml?token": line 1`:                         `"http://host/v.yaml?[hidden]": line 1`,
		"https://host/r.git?ref=main&token=a: no":                    "https://host/r.git?[hidden]: no",
		"https://host/r.git//base?ref=main: is it there?":            "https://host/r.git//base?ref=main: is it there?",
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
