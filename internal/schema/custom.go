package schema

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	kjson "sigs.k8s.io/json"

	"github.com/slipway/slipway/internal/manifest"
)

// customSchema is the schema of one version of a custom resource.
type customSchema struct {
	structural *structural
	// openAPI returns the same schema in the form that the validator takes.
	openAPI func() *spec.Schema
}

func newCustomSchema(s *structural) *customSchema {
	return &customSchema{s, sync.OnceValue(func() *spec.Schema {
		openAPI := s.ToKubeOpenAPI()
		adaptForValidator(openAPI)
		return openAPI
	})}
}

// adaptForValidator turns int-or-string into a plain rule, and drops the formats that the validator does not know.
func adaptForValidator(s *spec.Schema) {
	if s == nil {
		return
	}
	if intOrString, _ := s.Extensions.GetBool("x-kubernetes-int-or-string"); intOrString {
		s.Type = []string{"integer", "string"}
	}
	if !strfmt.Default.ContainsName(s.Format) || !s.Type.Contains("string") {
		s.Format = ""
	}
	for key, p := range s.Properties {
		adaptForValidator(&p)
		s.Properties[key] = p
	}
	if s.AdditionalProperties != nil {
		adaptForValidator(s.AdditionalProperties.Schema)
	}
	if s.Items != nil {
		adaptForValidator(s.Items.Schema)
	}
}

// check returns the problems of an object, which is given as JSON. It does not evaluate CEL rules.
func (s *customSchema) check(text []byte, how Apply) (problems []Problem) {
	var data manifest.Map
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &data); err != nil {
		return []Problem{{"", "holds a number that is out of range", BadValue}}
	}
	delete(data, "status") // Applying a status has no effect.
	for _, unknown := range prune(s.structural, data) {
		problems = append(problems, Problem{unknown, unknownFieldMessage, Unknown})
	}
	for _, err := range validate.NewSchemaValidator(s.openAPI(), nil, "", strfmt.Default).Validate(data).Errors {
		if how.Partial && mayBeCuredByMerging(err) {
			continue
		}
		if p := problemOf(err); p.Field != "status" && !strings.HasPrefix(p.Field, "status.") {
			problems = append(problems, p)
		}
	}
	for _, err := range listtype.ValidateListSetsAndMaps(nil, s.structural, data) {
		// Its other errors are about an item's type, which the validator has reported.
		if err.Type == field.ErrorTypeDuplicate {
			problems = append(problems, Problem{err.Field, "repeats an earlier item", BadValue})
		}
	}
	return problems
}

// problemOf separates the field from the message in an error of the validator.
func problemOf(err error) Problem {
	v, ok := errors.AsType[*openapierrors.Validation](err)
	if !ok {
		return Problem{"", err.Error(), BadValue}
	}
	_, message, _ := strings.Cut(err.Error(), " in body ")
	p := Problem{strings.TrimPrefix(v.Name, "."), cmp.Or(message, err.Error()), BadValue}
	switch v.Code() {
	case openapierrors.RequiredFailCode:
		p.Fault = Missing
	case openapierrors.InvalidTypeCode:
		// The validator has one error for a type and for a format, and quotes the value in the second.
		wanted, _, _ := strings.Cut(strings.TrimPrefix(message, "must be of type "), ":")
		if strfmt.Default.ContainsName(wanted) {
			p.Message = "must have the format " + wanted
		} else {
			p.Fault = BadType
		}
	}
	return p
}

// mayBeCuredByMerging reports whether an error could go away once a patch is merged with the object in the cluster.
func mayBeCuredByMerging(err error) bool {
	coded, ok := errors.AsType[openapierrors.Error](err)
	cured := []int32{
		openapierrors.RequiredFailCode, openapierrors.TooFewPropertiesCode,
		openapierrors.MinItemsFailCode, openapierrors.CompositeErrorCode,
	}
	return ok && slices.Contains(cured, coded.Code())
}
