package e2e

// The numbers of the fields that the tests use in Argo CD's API, by message.

// A map's entry; also EnvEntry, HelmParameter, HelmFileParameter and JsonnetVar.
const (
	entryKey         field = 1
	entryValue       field = 2
	entryForceString field = 3
	entryCode        field = 3
)

// only is the first field of Repository, RawExtension, OptionalMap,
// OptionalArray and PluginAppSpec, and all that is used of them.
const only field = 1

// ManifestRequest and ManifestResponse.
const (
	requestRepo            field = 1
	requestRevision        field = 2
	requestNoCache         field = 3
	requestLabelKey        field = 4
	requestAppName         field = 5
	requestNamespace       field = 8
	requestSource          field = 10
	requestKustomize       field = 13
	requestKubeVersion     field = 14
	requestAPIVersions     field = 15
	requestNoRevisionCache field = 18
	requestProject         field = 25
	requestGeneratePaths   field = 26

	responseManifests field = 1
)

// RepoServerAppDetailsQuery, RepoAppDetailsResponse and ParameterAnnouncement.
const (
	queryRepo    field = 1
	querySource  field = 2
	queryAppName field = 5
	queryNoCache field = 6

	detailsPlugin field = 6

	announcedName       field = 1
	announcedCollection field = 6
	announcedString     field = 7
	announcedMap        field = 9
)

// ApplicationSource.
const (
	sourceRepoURL   field = 1
	sourcePath      field = 2
	sourceRevision  field = 4
	sourceHelm      field = 7
	sourceKustomize field = 8
	sourceDirectory field = 10
	sourcePlugin    field = 11
	sourceChart     field = 12
)

// ApplicationSourcePlugin and its parameters.
const (
	pluginName       field = 1
	pluginEnv        field = 2
	pluginParameters field = 3

	parameterName   field = 1
	parameterMap    field = 3
	parameterArray  field = 4
	parameterString field = 5
)

// ApplicationSourceHelm.
const (
	helmValueFiles field = iota + 1
	helmParameters
	helmReleaseName
	helmValues
	helmFileParameters
	helmVersion
	helmPassCredentials
	helmIgnoreMissingValueFiles
	helmSkipCRDs
	helmValuesObject
	helmNamespace
	helmKubeVersion
	helmAPIVersions
	helmSkipTests
	helmSkipSchemaValidation
)

// ApplicationSourceKustomize.
const (
	kustomizeNamePrefix field = iota + 1
	kustomizeNameSuffix
	kustomizeImages
	kustomizeCommonLabels
	kustomizeVersion
	kustomizeCommonAnnotations
	kustomizeForceCommonLabels
	kustomizeForceCommonAnnotations
	kustomizeNamespace
	kustomizeCommonAnnotationsEnvsubst
	kustomizeReplicas
	kustomizePatches
	kustomizeComponents
	kustomizeLabelWithoutSelector
	kustomizeKubeVersion
	kustomizeAPIVersions
	kustomizeIgnoreMissingComponents
	kustomizeLabelIncludeTemplates
)

// KustomizePatch and its target, IntOrString, and KustomizeOptions.
const (
	patchPath    field = 1
	patchText    field = 2
	patchTarget  field = 3
	patchOptions field = 4

	targetID            field = 1
	targetLabelSelector field = 3
	idGVK               field = 1
	idName              field = 2
	gvkKind             field = 3

	countNumber field = 2

	optionsBuild    field = 1
	optionsVersions field = 3
)

// ApplicationSourceDirectory and ApplicationSourceJsonnet.
const (
	directoryRecurse                field = 1
	directoryJsonnet                field = 2
	directoryExclude                field = 3
	directoryInclude                field = 4
	directoryDisableExtensionFilter field = 5

	jsonnetExtVars field = 1
	jsonnetTLAs    field = 2
	jsonnetLibs    field = 3
)
