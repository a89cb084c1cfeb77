package plugin_test

import (
	"context"
	"fmt"

	"github.com/slipway/slipway/plugin"
)

func ExampleRender() {
	result, err := plugin.Render(context.Background(), plugin.Request{
		Root:    "../testdata/examples",
		Path:    "directory",
		Params:  []string{"directory.include=account.yaml"},
		NoCache: true,
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, m := range result.Manifests {
		fmt.Println(m.Source, m.JSON)
	}
	// Output: directory/account.yaml {"apiVersion":"v1","kind":"ServiceAccount","metadata":{"name":"reports"}}
}
