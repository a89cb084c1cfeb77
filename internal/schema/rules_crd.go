package schema

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/ptr"
)

// checkCRD restates the common rules for a CRD. The API server's own package for them would link a CEL interpreter.
func checkCRD(top checker, d *apiextensionsv1.CustomResourceDefinition) {
	c, spec := top.at("spec"), &d.Spec
	top.refuseIfWhole(d.Name != spec.Names.Plural+"."+spec.Group, "metadata.name", "must be spec.names.plural, a dot, and spec.group")
	c.requireFormat("group", spec.Group, validation.IsDNS1123Subdomain)
	c.refuse(spec.Group != "" && !strings.Contains(spec.Group, "."), "group", "must be a domain with at least one dot")
	if group := "." + spec.Group; strings.HasSuffix(group, ".k8s.io") || strings.HasSuffix(group, ".kubernetes.io") {
		const approval = apiextensionsv1.KubeAPIApprovedAnnotation
		top.at("metadata.annotations").requireFor(d.Annotations[approval] != "", approval, "for a group that belongs to Kubernetes")
	}
	requireOneOf(c, "scope", spec.Scope, "Namespaced", "Cluster")
	c.requireFormat("names.plural", spec.Names.Plural, validation.IsDNS1035Label)
	c.format("names.singular", spec.Names.Singular, validation.IsDNS1035Label)
	c.requireFormat("names.kind", strings.ToLower(spec.Names.Kind), validation.IsDNS1035Label)
	for i, name := range spec.Names.ShortNames {
		c.item("names.shortNames", i).format("", name, validation.IsDNS1035Label)
	}
	c.refuse(spec.PreserveUnknownFields, "preserveUnknownFields", "must be false; use x-kubernetes-preserve-unknown-fields in the schema")
	if conversion := spec.Conversion; conversion != nil {
		oneOf(c, "conversion.strategy", conversion.Strategy, "None", "Webhook")
		hasClient := conversion.Webhook != nil && conversion.Webhook.ClientConfig != nil
		c.requireFor(hasClient || conversion.Strategy != "Webhook", "conversion.webhook.clientConfig", "for the strategy Webhook")
	}
	checkVersions(c, spec.Versions)
}

func checkVersions(c checker, versions []apiextensionsv1.CustomResourceDefinitionVersion) {
	names, stored := seen[string]{}, 0
	for i, v := range versions {
		at := c.item("versions", i)
		at.requireFormat("name", v.Name, validation.IsDNS1035Label)
		names.unique(at, "name", v.Name)
		if v.Storage {
			stored++
		}
		for j, column := range v.AdditionalPrinterColumns {
			at := at.item("additionalPrinterColumns", j)
			at.require(column.Name != "", "name")
			requireOneOf(at, "type", column.Type, "string", "integer", "number", "boolean", "date")
			at.refuse(!strings.HasPrefix(column.JSONPath, "."), "jsonPath", "must start with a dot")
		}
		hasSchema := v.Schema != nil && v.Schema.OpenAPIV3Schema != nil
		at.require(hasSchema, "schema.openAPIV3Schema")
		if hasSchema {
			checkCRDSchema(at.at("schema"), v.Schema.OpenAPIV3Schema)
		}
	}
	c.refuse(stored > 1 || stored == 0 && !c.partial, "versions", "must have exactly one version with storage: true")
}

func checkCRDSchema(c checker, props *apiextensionsv1.JSONSchemaProps) {
	const name = "openAPIV3Schema"
	s, err := toStructural(props)
	if err != nil {
		c.add(name, "is not a structural schema: "+err.Error(), BadValue) // The error names only a keyword, such as $ref.
		return
	}
	errs := structuralschema.ValidateStructural(field.NewPath(name), s)
	for _, err := range errs {
		if strings.HasSuffix(err.Field, ".pattern") {
			err.Detail = "must be a regular expression in Go's syntax" // The library's message quotes the pattern.
		}
	}
	c.adopt(errs)
	checkSchemaNode(c.at(name), s)
}

// checkSchemaNode applies the rules that a schema can break although it is structural.
func checkSchemaNode(c checker, s *structural) {
	oneOf(c, "type", s.Type, "object", "array", "string", "integer", "number", "boolean")
	c.refuse(s.ValueValidation != nil && s.ValueValidation.UniqueItems, "uniqueItems", "must not be true; use x-kubernetes-list-type: set")
	checkListType(c, s)
	// Only a scalar default is judged, as the API server's rules for a map or a list depend on where it is in the schema.
	if s.Default.Object != nil && s.Type != "object" && s.Type != "array" {
		result := validate.NewSchemaValidator(newCustomSchema(s).openAPI(), nil, "", strfmt.Default).Validate(s.Default.Object)
		c.refuse(!result.IsValid(), "default", "must be valid by its own schema")
	}
	for name, property := range s.Properties {
		checkSchemaNode(c.at("properties["+name+"]"), &property)
	}
	if s.Items != nil {
		checkSchemaNode(c.at("items"), s.Items)
	}
	if more := s.AdditionalProperties; more != nil {
		allowsAll := more.Bool && more.Structural == nil
		c.refuse(len(s.Properties) > 0 && !allowsAll, "additionalProperties", "is not allowed together with properties")
		if more.Structural != nil {
			checkSchemaNode(c.at("additionalProperties"), more.Structural)
		}
	}
}

func checkListType(c checker, s *structural) {
	const typeField, keysField = "x-kubernetes-list-type", "x-kubernetes-list-map-keys"
	listType := ptr.Deref(s.XListType, "")
	oneOf(c, typeField, listType, "atomic", "set", "map")
	c.refuse(listType != "" && s.Type != "array", typeField, "is allowed only for an array")
	c.refuse((listType == "map") != (len(s.XListMapKeys) > 0), keysField, "must be given if, and only if, the list's type is map")
	if s.Items == nil {
		return
	}
	for _, key := range s.XListMapKeys {
		property, declared := s.Items.Properties[key]
		isRequired := s.Items.ValueValidation != nil && slices.Contains(s.Items.ValueValidation.Required, key)
		isAlwaysSet := declared && (isRequired || property.Default.Object != nil)
		c.refuse(!isAlwaysSet, keysField, "must name properties of the items that are required or have a default")
	}
}
