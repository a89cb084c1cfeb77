package sops

import (
	"strings"
	"testing"
)

// Each of these could be read as another host, path or identity than a pattern meant.
func TestKeyNamesAreHeldToTheirShape(t *testing.T) {
	const arn = "arn:aws:kms:eu-west-1:111:key/a"
	vault := func(address, engine string) slot {
		return slot{"hc_vault", fields{"vault_address": address, "engine_path": engine, "key_name": "a"}}
	}
	listed := func(key string) bool {
		return strings.HasPrefix(key, "https://vault.example") || strings.HasPrefix(key, arn)
	}
	for _, c := range []struct {
		slot
		want bool
	}{
		{vault("https://vault.example", "transit"), true},
		{vault("https://vault.example:8200/", "team/transit"), true},
		{vault("https://vault.example@other.example", "transit"), false},
		{vault("https://vault.example", "transit/../sys"), false},
		{vault("https://vault.example?", "transit"), false},
		{slot{"kms", fields{"arn": arn}}, true},
		{slot{"kms", fields{"arn": arn + ".other.example:1:key/b"}}, false},
		{slot{"kms", fields{"arn": arn, "role": "arn:aws:iam::111:role/admin"}}, false},
		{slot{"kms", fields{"arn": arn, "aws_profile": "admin"}}, false},
		{slot{"new_kind", fields{"arn": arn}}, false},
	} {
		if got := c.allowedBy(listed); got != c.want {
			t.Errorf("%v: allowed is %v", c.slot, got)
		}
	}
}
