package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/argocd/record"
	"github.com/slipway/slipway/internal/manifest"
)

// setup describes an Argo CD and its clusters. It comes from .slipway/, or from a running Argo CD.
type setup struct {
	info         argocd.Info
	clusterInfos []argocd.ClusterInfo
	// clusters holds cluster Secrets, and settings holds the other objects that Argo CD reads.
	clusters, settings []manifest.Object
	crds, answers      []manifest.Object
	plugins            []argocd.Plugin
	warnings           []string
}

// readSetup sorts objects by their use. It warns of grants only for the plugins that --plugins does not replace.
func readSetup(objects []manifest.Object, parse argocd.FlagParser, fromFlags []argocd.Plugin) (s setup, err error) {
	var plugins []manifest.Object
	sources := map[string]string{}
	for _, o := range objects {
		isPlugin := argocd.HoldsPlugin(o) && !isSetting(o)
		// Each plugin's ConfigMap may have the same name, and so may the versions of a plugin.
		if isPlugin {
			plugins = append(plugins, o)
			continue
		}
		id := o.Kind() + "/" + o.Name()
		if o.Kind() == argocd.InfoKind {
			id = o.Kind()
		}
		if first, isRepeated := sources[id]; isRepeated {
			return s, fmt.Errorf("%s: %s is also in %s; keep one", o.Source, id, first)
		}
		sources[id] = o.Source
		if err := s.add(o); err != nil {
			return s, fmt.Errorf("%s: %s: %w", o.Source, o, err)
		}
	}
	if err := appset.CheckAnswers(s.answers); err != nil {
		return s, err
	}
	s.plugins, err = argocd.ParsePlugins(plugins, parse)
	for i, p := range s.plugins {
		if len(p.Grants) > 0 && !slices.ContainsFunc(fromFlags, func(other argocd.Plugin) bool { return other.Name == p.Name }) {
			const format = "%s: the plugin %s gets none of its grants; only --plugins gives those"
			s.warnings = append(s.warnings, fmt.Sprintf(format, p.Source, p.Name))
		}
		s.plugins[i] = p.FromRepository()
	}
	return s, err
}

func (s *setup) add(o manifest.Object) error {
	warn := func(text string) { s.warnings = append(s.warnings, fmt.Sprintf("%s: %s: %s", o.Source, o, text)) }
	switch {
	case o.NeedsDecryption():
		return errors.New("is encrypted; keep only what is no secret here, in the clear")
	case record.Is(o):
		return s.addRecord(o)
	case o.IsCRD():
		s.crds = append(s.crds, o)
	case appset.IsCluster(o):
		s.clusters = append(s.clusters, o)
	case isSetting(o):
		s.settings = append(s.settings, o)
	default:
		warn("is ignored, as it is none of the objects that describe Argo CD")
	}
	if key := credentialIn(o); key != "" {
		warn("its " + key + " holds a credential, which slipway never uses; remove it")
	}
	return nil
}

func (s *setup) addRecord(o manifest.Object) (err error) {
	if version := o.Text("apiVersion"); version != record.APIVersion {
		return fmt.Errorf("this slipway reads %s, and not %s", record.APIVersion, version)
	}
	switch o.Kind() {
	case argocd.InfoKind:
		s.info, err = argocd.ParseInfo(o)
	case argocd.ClusterInfoKind:
		var cluster argocd.ClusterInfo
		cluster, err = argocd.ParseClusterInfo(o)
		s.clusterInfos = append(s.clusterInfos, cluster)
	case appset.AnswerKind:
		s.answers = append(s.answers, o)
	default:
		const format = "%s has only the kinds %s, %s and %s"
		err = fmt.Errorf(format, record.APIVersion, argocd.InfoKind, argocd.ClusterInfoKind, appset.AnswerKind)
	}
	return err
}

var credentialKeys = []string{"password", "bearerToken", "sshPrivateKey", "tlsClientCertKey", "githubAppPrivateKey", "gcpServiceAccountKey"}

// credentialIn returns a key of a cluster's or a repository's Secret that holds a credential, or "".
func credentialIn(o manifest.Object) string {
	if o.Kind() != "Secret" {
		return ""
	}
	for _, key := range credentialKeys {
		if o.SecretField(key) != "" {
			return key
		}
	}
	config, _ := manifest.FromJSON(o.SecretField("config")) // Only a cluster has a config.
	if manifest.Text(config, "bearerToken")+manifest.Text(config, "password")+manifest.Text(config, "tlsClientConfig", "keyData") != "" {
		return "config"
	}
	return ""
}

func serverOf(secret manifest.Object) string {
	return strings.TrimRight(secret.SecretField("server"), "/")
}
