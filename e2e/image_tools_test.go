package e2e

import (
	"os/exec"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

const toolsDockerfile = `
ARG SLIPWAY_IMAGE
FROM $SLIPWAY_IMAGE
COPY --chmod=755 my-tool /usr/local/bin/
`

func TestImageWithAnotherTool(t *testing.T) {
	base := imageName(t)
	engine, image := testenv.FromEnv(t, "CONTAINER_ENGINE", "docker, podman or buildah"), base+"-tools"
	dir := script(t, "my-tool", "cat <<END\n"+testenv.ConfigMap("mine")+"END")
	testenv.Write(t, dir, map[string]string{"Dockerfile": toolsDockerfile})
	testenv.Output(t, dir, nil, engine, "build", "--build-arg", "SLIPWAY_IMAGE="+base, "--tag", image, ".")
	t.Cleanup(func() { _ = exec.Command(engine, "rmi", image).Run() })

	sockets := container{image: image, user: "999"}.with("--env", "SLIPWAY_ALLOW_BUILD=*").serve(t)
	a := sidecar.Files(map[string]string{"app/slipway.yaml": "build: {steps: [my-tool], stdout: true}\n"})
	sidecar.Connect(t, sockets+"/slipway.sock").Want(t, a, "mine")
}
