package fetch

import (
	"strings"
	"testing"
)

func TestLocateImage(t *testing.T) {
	for image, want := range map[string]string{
		"nginx":                          "docker.io/library/nginx latest",
		"nginx:1.27":                     "docker.io/library/nginx 1.27",
		"docker.io/nginx":                "docker.io/library/nginx latest",
		"team/web:v1":                    "docker.io/team/web v1",
		"index.docker.io/team/web":       "index.docker.io/team/web latest",
		"localhost/web":                  "localhost/web latest",
		"registry:5000/web":              "registry:5000/web latest",
		"[::1]:5000/web:1":               "[::1]:5000/web 1",
		"registry.example/team/web:RC_1": "registry.example/team/web RC_1",
	} {
		repository, tag, err := locateImage(image)
		if got := repository + " " + tag; err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", image, got, err, want)
		}
	}
	pinned := "web@sha256:" + strings.Repeat("0", 64)
	for _, image := range []string{"APP_IMAGE", "web:", "web:${TAG}", "https://registry.example/web", pinned} {
		if repository, tag, err := locateImage(image); err == nil {
			t.Errorf("%s: got %s %s, want an error", image, repository, tag)
		}
	}
}
