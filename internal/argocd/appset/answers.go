package appset

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/argocd/record"
	"github.com/slipway/slipway/internal/manifest"
)

// AnswerKind is the kind of the objects that record what a live service told a generator.
const AnswerKind = "GeneratorAnswer"

// answerFields maps each generator that can have an answer to the field of the answer's spec that holds the list.
var answerFields = map[string]string{"pullRequest": "pullRequests", "scmProvider": "repositories", "plugin": "parameters"}

// answer is the spec of a GeneratorAnswer.
type answer struct {
	// Generator is an entry of an ApplicationSet's generators. Only its query counts.
	Generator manifest.Map `json:"generator"`
	// ApplicationSet, if set, names the only set that gets the answer. A plugin is told that name.
	ApplicationSet string `json:"applicationSet"`

	PullRequests []pullRequest   `json:"pullRequests"`
	Repositories []scmRepository `json:"repositories"`
	Parameters   []params        `json:"parameters"`
}

// question identifies an answer.
type question struct{ set, query string }

// CheckAnswers returns an error for a GeneratorAnswer that is malformed, or that answers the same query as another.
func CheckAnswers(objects []manifest.Object) error {
	sources := map[question]manifest.Object{}
	for _, o := range objects {
		asked, _, err := parseAnswer(o)
		if first, isRepeated := sources[asked]; err == nil && isRepeated {
			err = fmt.Errorf("answers the same query as %s in %s; keep one", first, first.Source)
		}
		if err != nil {
			return fmt.Errorf("%s: %s: %w", o.Source, o, err)
		}
		sources[asked] = o
	}
	return nil
}

func parseAnswer(o manifest.Object) (asked question, a answer, err error) {
	if err := record.DecodeSpec(o, &a); err != nil {
		return asked, a, err
	}
	kinds := generatorsIn(a.Generator)
	if len(kinds) != 1 || answerFields[kinds[0]] == "" {
		return asked, a, errors.New("spec.generator must hold one pullRequest, scmProvider or plugin generator")
	}
	kind := kinds[0]
	for _, other := range sortedKeys(answerFields) {
		switch field := answerFields[other]; {
		case other == kind && manifest.Get(o.Data, "spec", field) == nil:
			return asked, a, fmt.Errorf("it needs spec.%s; write [] if there are none", field)
		case other != kind && manifest.Get(o.Data, "spec", field) != nil:
			return asked, a, fmt.Errorf("spec.%s does not answer a %s generator", field, kind)
		}
	}
	err = errors.Join(checkPullRequests(a.PullRequests), checkRepositories(a.Repositories))
	return question{a.ApplicationSet, queryOf(kind, a.Generator[kind])}, a, err
}

// notInQuery names the fields that the controller applies to an answer, and those that only say how to reach the service.
var notInQuery = []string{
	"filters", "values", "template", "requeueAfterSeconds", "continueOnRepoNotFoundError",
	"tokenRef", "accessTokenRef", "appPasswordRef", "appSecretName", "basicAuth", "bearerToken", "caRef", "insecure",
}

// queryOf returns what a generator asks its service, as JSON. Equal queries give equal texts.
func queryOf(kind string, config manifest.Value) string {
	var decoded manifest.Map
	_ = manifest.Decode(config, &decoded) // This gives all numbers one type. A config that is no map asks nothing.
	input := manifest.Fields(decoded, "input", "parameters")
	delete(decoded, "input")
	query := withoutDefaults(decoded)
	if len(input) > 0 {
		query["input"] = manifest.Map{"parameters": input}
	}
	normal, _ := manifest.FromGo(manifest.Map{kind: query}) // It was decoded from JSON.
	return string(manifest.AppendJSON(nil, normal))
}

// withoutDefaults leaves out the fields of notInQuery, and the fields that are empty or false.
func withoutDefaults(fields manifest.Map) manifest.Map {
	kept := manifest.Map{}
	for key, value := range fields {
		isEmpty := value == nil || value == ""
		switch v := value.(type) {
		case manifest.Map:
			value = withoutDefaults(v) // An empty map stays, as it may choose the provider.
		case []manifest.Value:
			isEmpty = len(v) == 0
		case bool:
			isEmpty = !v && key != "includeSharedProjects" // GitLab's option is the only one that is on by default.
		}
		if !isEmpty && !slices.Contains(notInQuery, key) {
			kept[key] = value
		}
	}
	return kept
}

// answered evaluates a generator from its recorded answer. An answer to any other query is never used.
func (x expansion) answered(kind string, config manifest.Value) ([]params, error) {
	answers, err := x.answers()
	if err != nil {
		return nil, err
	}
	query := queryOf(kind, config)
	a, found := answers[question{x.setName, query}]
	if !found {
		a, found = answers[question{"", query}]
	}
	switch {
	case !found:
		const format = "%w, and no answer to its query is recorded; list the service's %[2]s in a file in .slipway/, as in\n" +
			"  {apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {generator: %s, %[2]s: []}}"
		return nil, fmt.Errorf(format, ErrLive, answerFields[kind], record.APIVersion, AnswerKind, x.setName, query)
	case kind == "pullRequest":
		return x.pullRequests(config, a.PullRequests)
	case kind == "scmProvider":
		return x.repositories(config, a.Repositories)
	}
	return x.pluginParameters(config, a.Parameters)
}

func indexAnswers(objects []manifest.Object) (map[question]answer, error) {
	answers := map[question]answer{}
	for _, o := range objects {
		asked, a, err := parseAnswer(o)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", o.Source, o, err)
		}
		// Of two answers to one query, the first wins.
		if _, isAnswered := answers[asked]; !isAnswered {
			answers[asked] = a
		}
	}
	return answers, nil
}

// rawJSON is the form in which the controller gives a plugin's input to a template.
// So `toJson` gives a parameter's value, and the parameter alone prints as a list of bytes.
type rawJSON struct{ Raw []byte }

func (r rawJSON) MarshalJSON() ([]byte, error) { return r.Raw, nil }

func (x expansion) pluginParameters(config manifest.Value, recorded []params) (sets []params, err error) {
	var spec struct {
		Input  struct{ Parameters manifest.Map }
		Values map[string]string
	}
	if err := manifest.Decode(config, &spec); err != nil {
		return nil, err
	}
	exact, _ := manifest.FromGo(spec.Input.Parameters) // It was decoded from JSON.
	input := map[string]rawJSON{}
	for name, value := range exact {
		input[name] = rawJSON{manifest.AppendJSON(nil, value)}
	}
	// A matrix may use one answer many times, and a merge writes into the sets.
	var copies []params
	if err := manifest.Decode(recorded, &copies); err != nil {
		return nil, err
	}
	for i, found := range copies {
		p := params{}
		if x.isGo() {
			maps.Copy(p, found)
		} else {
			flatten("", found, func(name, value string) { p[name] = value })
		}
		p["generator"] = params{"input": map[string]map[string]rawJSON{"parameters": input}}
		if err := x.addValues(p, spec.Values, fmt.Sprint(i)); err != nil {
			return nil, err
		}
		sets = append(sets, p)
	}
	return sets, nil
}
