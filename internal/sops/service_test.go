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
		{slot{"kms", fields{"recipient": arn, "arn": "arn:aws:kms:eu-west-1:222:key/b"}}, false},
		{slot{"new_kind", fields{"arn": arn}}, false},
	} {
		if got := c.allowedBy(listed); got != c.want {
			t.Errorf("%v: allowed is %v", c.slot, got)
		}
	}
}

func TestAFileChoosesNeitherServerNorLogin(t *testing.T) {
	env := map[string]string{"VAULT_ADDR": "https://vault.example/", "AWS_PROFILE": "mine"}
	vault := func(address string) slot {
		return slot{"hc_vault", fields{"vault_address": address, "engine_path": "transit", "key_name": "a"}}
	}
	azure := func(address string) slot {
		return slot{"azure_kv", fields{"vault_url": address, "name": "a", "version": "1"}}
	}
	kms := func(region, profile string) slot {
		return slot{"kms", fields{"arn": "arn:aws:kms:" + region + ":111:key/a", "aws_profile": profile}}
	}
	for want, slots := range map[bool][]slot{
		true: {
			vault("https://vault.example"), azure("https://shop.vault.azure.net"), kms("us-gov-west-1", ""), kms("eu-west-1", "mine"),
			{"gcp_kms", fields{"resource_id": "projects/a/locations/global/keyRings/b/cryptoKeys/c"}},
		},
		false: {
			vault("https://other.example"), vault("http://vault.example"), vault("https://vault.example.other.example"), vault(""),
			azure("https://other.example"), azure("https://shop.vault.azure.net.other.example"), azure("http://shop.vault.azure.net"),
			kms("s3", ""), kms("other.example/", ""), kms("eu-west-1", "admin"), {"new_kind", fields{}},
		},
	} {
		for _, s := range slots {
			if err := s.checkForUser(func(name string) string { return env[name] }); (err == nil) != want {
				t.Errorf("%v: got %v", s, err)
			}
		}
	}
}
