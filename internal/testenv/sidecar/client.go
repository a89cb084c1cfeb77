package sidecar

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/plugin/server"
	protocol "github.com/slipway/slipway/plugin/server/cmp"
)

// Client calls a plugin's socket.
type Client struct {
	protocol.ConfigManagementPluginServiceClient
	Conn   *grpc.ClientConn
	Socket string
}

// Connect returns a Client that is closed with the test.
func Connect(t testing.TB, socket string) *Client {
	t.Helper()
	conn, err := server.Dial(socket, grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(1<<30)))
	testenv.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	return &Client{protocol.NewConfigManagementPluginServiceClient(conn), conn, socket}
}

// App is what the repo-server sends.
type App struct {
	Archive []byte
	// Path defaults to "app", and Checksum to the right one.
	Path, Checksum string
	// Env comes on top of an Application's usual variables.
	Env   map[string]string
	unset []string
}

// Files returns an App whose repository has these files.
func Files(files map[string]string) App { return App{Archive: Pack(Entries(files)...)} }

// Marker returns an App as the repo-server sends it when its exclusions leave only .git/HEAD.
func Marker(url, commit string) App {
	head := Entry{Name: ".git/HEAD", Content: commit + "\n"}
	archive := Pack(Entry{Name: ".", Type: tar.TypeDir}, Entry{Name: ".git", Type: tar.TypeDir}, head)
	return App{Archive: archive, Env: map[string]string{"ARGOCD_APP_SOURCE_REPO_URL": url, "ARGOCD_APP_REVISION": commit}}
}

// At returns the App with another path.
func (a App) At(path string) App {
	a.Path = path
	return a
}

// Without returns the App without some of the usual variables.
func (a App) Without(names ...string) App {
	a.unset = slices.Concat(a.unset, names)
	return a
}

// With returns the App with one more variable.
func (a App) With(name, value string) App {
	env := map[string]string{}
	maps.Copy(env, a.Env)
	env[name], a.Env = value, env
	return a
}

// Set returns the App with a setting in plugin.env.
func (a App) Set(setting, value string) App { return a.With("ARGOCD_ENV_"+setting, value) }

// Sealed returns the App with its checksum worked out.
func (a App) Sealed() App {
	if a.Checksum == "" {
		sum := sha256.Sum256(a.Archive)
		a.Checksum = hex.EncodeToString(sum[:])
	}
	return a
}

// Header returns the first message of a call.
func (a App) Header() *protocol.Upload {
	header := &protocol.Header{Path: cmp.Or(a.Path, "app"), Checksum: a.Sealed().Checksum, Size: int64(len(a.Archive))}
	env := map[string]string{
		"ARGOCD_APP_NAME": "web", "ARGOCD_APP_NAMESPACE": "shop", "ARGOCD_APP_PROJECT_NAME": "default",
		"ARGOCD_APP_REVISION": "0123456789", "ARGOCD_APP_SOURCE_REPO_URL": "https://git.example/shop.git",
		"ARGOCD_APP_SOURCE_PATH": header.GetPath(), "ARGOCD_APP_PARAMETERS": "null", "KUBE_VERSION": "1.33.2", "KUBE_API_VERSIONS": "v1",
	}
	maps.Copy(env, a.Env)
	for _, name := range a.unset {
		delete(env, name)
	}
	for name, value := range env {
		header.Env = append(header.Env, &protocol.Variable{Name: name, Value: value})
	}
	return &protocol.Upload{Part: &protocol.Upload_Header{Header: header}}
}

// Chunk returns a later message of a call.
func Chunk(data []byte) *protocol.Upload {
	return &protocol.Upload{Part: &protocol.Upload_Chunk{Chunk: &protocol.Chunk{Data: data}}}
}

// Call sends an App to one of the streaming methods, in the repo-server's
// chunks. Like the repo-server, it gives up on the reply if it cannot send.
func Call[Reply any](ctx context.Context, method func(context.Context, ...grpc.CallOption) (grpc.ClientStreamingClient[protocol.Upload, Reply], error), app App) (*Reply, error) {
	stream, err := method(ctx)
	if err != nil {
		return nil, err
	}
	err = stream.Send(app.Header())
	for chunk := range slices.Chunk(app.Archive, 1024) {
		if err == nil {
			err = stream.Send(Chunk(chunk))
		}
	}
	if err != nil {
		return nil, errors.Join(errors.New("could not send"), err, ctx.Err())
	}
	return stream.CloseAndRecv()
}

// Generate returns an app's manifests.
func (c *Client) Generate(ctx context.Context, app App) ([]string, error) {
	reply, err := Call(ctx, c.GenerateManifest, app)
	return reply.GetManifests(), err
}

// Names returns the names of an app's objects, with spaces between, or "error: " and the error.
func (c *Client) Names(ctx context.Context, app App) string {
	manifests, err := c.Generate(ctx, app)
	var names []string
	for _, text := range manifests {
		var o struct{ Metadata struct{ Name string } }
		err = errors.Join(err, json.Unmarshal([]byte(text), &o))
		names = append(names, o.Metadata.Name)
	}
	if err != nil {
		return fmt.Sprint("error: ", err)
	}
	return strings.Join(names, " ")
}

// Want checks the names of an app's objects.
func (c *Client) Want(t testing.TB, app App, names string) {
	t.Helper()
	if got := c.Names(t.Context(), app); got != names {
		t.Errorf("got %q, want %q", got, names)
	}
}

// WantError checks that an app fails with an error that holds all the texts.
func (c *Client) WantError(t testing.TB, app App, texts ...string) {
	t.Helper()
	CheckError(t, c.Names(t.Context(), app), texts...)
}

// CheckError checks that Names gave an error that holds all the texts.
func CheckError(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range append(texts, "error: ") {
		if !strings.Contains(got, text) {
			t.Errorf("got %q, want an error with %q", got, text)
		}
	}
}
