package main

import (
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/slipway/slipway/internal/argocd/api"
)

// addServerFlags adds the flags that say how to reach a running Argo CD.
func addServerFlags(cmd *cobra.Command) *api.Options {
	options := &api.Options{Header: http.Header{}}
	f := cmd.Flags()
	const serverUsage = "the `URL` of Argo CD; the token comes from " + api.TokenVariable + ", or from the config file of argocd"
	f.StringVar(&options.Server, "server", "", serverUsage)
	f.BoolVar(&options.Insecure, "insecure", false, "accept any certificate of the server")
	f.Func("header", "send a header, as `'NAME: VALUE'`, for a proxy in front of Argo CD; repeat it for more", func(text string) error {
		name, value, hasColon := strings.Cut(text, ":")
		if !hasColon || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("it must be NAME: VALUE")
		}
		options.Header.Add(name, strings.TrimSpace(value))
		return nil
	})
	return options
}
