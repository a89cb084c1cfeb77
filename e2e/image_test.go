package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// openShiftUser has no passwd entry.
const openShiftUser = "1000690000:0"

func imageName(t testing.TB) string {
	t.Helper()
	return testenv.FromEnv(t, "SLIPWAY_IMAGE", "an image that scripts/check-image built")
}

func packedExample(t testing.TB, name, path string) sidecar.App {
	t.Helper()
	return sidecar.App{Archive: sidecar.Pack(sidecar.ReadDir(t, example(name))...), Path: path}
}

func TestImage(t *testing.T) {
	image := imageName(t)
	for _, user := range []string{"999", openShiftUser} {
		t.Run(strings.TrimSuffix(user, ":0"), func(t *testing.T) {
			c := container{image: image, user: user}
			dir := c.with("--env", "SLIPWAY_ALLOW_BUILD=*").serve(t)
			manifests, err := sidecar.Connect(t, dir+"/slipway.sock").Generate(t.Context(), packedExample(t, "autotools", "apps/web"))
			testenv.Must(t, err)
			got := parseObjects(t, strings.Join(manifests, "\n"))
			wantLeaf(t, got, "Deployment/web", ".spec.template.spec.containers[0].image", `"registry.example/web:1.4.2"`)
			wantLeaf(t, got, "ConfigMap/web-settings", ".data.domain", `"shop.example"`)

			// The repo-server may be another user.
			container{image: image, user: "4242:4242"}.with("--volume", dir+":"+socketMount).output(t, "slipway health")

			for path := range strings.FieldsSeq(c.output(t, `find / -xdev \( -type d -o -type f \) -writable 2>/dev/null || true`)) {
				if path != "/tmp" && path != socketMount && path != "/dev" {
					t.Errorf("%s is writable", path)
				}
			}
			if caps := c.output(t, "grep CapPrm /proc/self/status"); !strings.HasSuffix(caps, "0000000000000000") {
				t.Errorf("the container has capabilities: %s", caps)
			}
		})
	}
}

// These two are copied from other images, whose C library is not this one's.
func TestImageRunsHelmfileAndSOPS(t *testing.T) {
	c := container{image: imageName(t), user: openShiftUser}
	dir := c.with("--env", "SLIPWAY_ALLOW_BUILD=*").serve(t)
	// The helmfile's chart is another example, so the repository is all of them.
	sidecar.Connect(t, dir+"/slipway.sock").Want(t, packedExample(t, "", "helmfile"), "web web")

	if got := c.output(t, "echo 'a: b' | yq .a"); strings.TrimSpace(got) != "b" {
		t.Errorf("yq prints %q", got)
	}
	if got := c.output(t, "sops --version --disable-version-check"); !strings.HasPrefix(got, "sops 3.") {
		t.Errorf("sops prints the version %q", got)
	}
}

func TestImageVersion(t *testing.T) {
	want := testenv.FromEnv(t, "SLIPWAY_IMAGE_VERSION", "the version stamped into SLIPWAY_IMAGE")
	for _, image := range []string{imageName(t), imageName(t) + "-slim"} {
		if got := strings.Fields(container{image: image, user: "999"}.output(t, "slipway version")); got[1] != want {
			t.Errorf("%s has the version %s, want %s", image, got[1], want)
		}
	}
}

func TestImageSlim(t *testing.T) {
	dir := container{image: imageName(t) + "-slim", user: "999"}.with("--env", "SLIPWAY_ALLOW_BUILD=*").serve(t)
	client := sidecar.Connect(t, dir+"/slipway.sock")
	client.Want(t, packedExample(t, "kustomize", "prod"), "prod-web prod-web")
	client.WantError(t, packedExample(t, "autotools", "apps/web"), "this image has no build tools; use the default one")
}

// stockMount puts the stock server where Argo CD's init container does.
func stockMount(t testing.TB) []string {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can connect to the stock server's socket from outside the container")
	}
	// /var/run is a link to /run, which Buildah would follow outside the container.
	return []string{"--volume", argocdBin(t) + ":" + strings.TrimPrefix(stockServer, "/var") + ":ro"}
}

const stockServer = "/var/run/argocd/argocd-cmp-server"

func TestImageUnderTheStockServer(t *testing.T) {
	c := container{image: imageName(t), user: openShiftUser}.with(stockMount(t)...)
	dir := c.with("--env", "SLIPWAY_ALLOW_BUILD=*").serve(t, stockServer)
	sidecar.Connect(t, dir+"/slipway.sock").Want(t, packedExample(t, "autotools", "apps/web"), "web-settings web web")
}
