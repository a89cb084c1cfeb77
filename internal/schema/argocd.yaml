# The fields of Argo CD 3.6's own kinds. A type is one of these entries, or string,
# bool, int, intOrString or any. [T] is a list and {"*": T} a map. A key may name
# several fields of one type, and ! marks one that is required.
Application: {spec!: AppSpec, operation status: any}
ApplicationSet:
  status: any
  spec!:
    generators!: [Generator]
    template!: Template
    goTemplate applyNestedSelectors: bool
    goTemplateOptions: [string]
    templatePatch: string
    ignoreApplicationDifferences: [{name: string, jsonPointers jqPathExpressions: [string]}]
    preservedFields: {annotations labels: [string]}
    syncPolicy: {applicationsSync: string, preserveResourcesOnDeletion: bool}
    strategy:
      type deletionOrder: string
      rollingSync: {steps: [{maxUpdate: intOrString, matchExpressions: [{key operator: string, values: [string]}]}]}
AppProject:
  status: any
  spec!:
    description: string
    sourceRepos sourceNamespaces: [string]
    destinations: [Destination]
    destinationServiceAccounts: [{server! namespace defaultServiceAccount!: string}]
    clusterResourceWhitelist clusterResourceBlacklist: [{group! kind! name: string}]
    namespaceResourceWhitelist namespaceResourceBlacklist: [{group! kind!: string}]
    orphanedResources: {warn: bool, ignore: [{group kind name: string}]}
    permitOnlyProjectScopedClusters: bool
    roles: [{name! description: string, groups policies: [string], jwtTokens: [{iat! exp: int, id: string}]}]
    signatureKeys: [{keyID!: string}]
    sourceIntegrity: {git!: {policies!: [{repos!: [{url!: string}], gpg!: {mode!: string, keys!: [string]}}]}}
    syncWindows:
      - {kind schedule duration timeZone description: string, applications clusters namespaces: [string], manualSync andOperator syncOverrun: bool}

AppSpec:
  project!: string
  destination!: Destination
  source: Source
  sources: [Source]
  sourceHydrator:
    drySource!: {repoURL! targetRevision! path!: string, helm: Helm, kustomize: Kustomize, directory: Directory, plugin: Plugin}
    syncSource!: {repoURL targetBranch! path!: string}
    hydrateTo: {targetBranch!: string}
  ignoreDifferences: [{group kind! name namespace: string, jsonPointers jqPathExpressions managedFieldsManagers: [string]}]
  info: [{name! value!: string}]
  revisionHistoryLimit: int
  syncPolicy:
    automated: {enabled prune selfHeal allowEmpty: bool}
    syncOptions: [string]
    managedNamespaceMetadata: {labels annotations: Strings}
    retry: {limit: int, refresh: bool, backoff: {duration maxDuration: string, factor: int}}
Destination: {server name namespace: string}
Source: {repoURL! path targetRevision chart ref name tagPrefix: string, helm: Helm, kustomize: Kustomize, directory: Directory, plugin: Plugin}
Helm:
  releaseName namespace values version kubeVersion: string
  valueFiles apiVersions: [string]
  valuesObject: any
  parameters: [{name value: string, forceString: bool}]
  fileParameters: [{name path: string}]
  ignoreMissingValueFiles passCredentials skipCrds skipSchemaValidation skipTests: bool
Kustomize:
  namePrefix nameSuffix namespace version kubeVersion: string
  images components apiVersions: [string]
  commonLabels commonAnnotations: Strings
  replicas: [{name!: string, count!: intOrString}]
  patches: [{path patch: string, options: {"*": bool}, target: {group version kind name namespace labelSelector annotationSelector: string}}]
  forceCommonLabels forceCommonAnnotations commonAnnotationsEnvsubst labelWithoutSelector labelIncludeTemplates ignoreMissingComponents: bool
Directory:
  recurse disableExtensionFilter: bool
  include exclude: string
  jsonnet: {libs: [string], extVars tlas: [{name! value!: string, code: bool}]}
Plugin: {name: string, env: [{name! value!: string}], parameters: [{name string: string, array: [string], map: Strings}]}

Template: {metadata!: {name namespace: string, labels annotations: Strings, finalizers: [string]}, spec!: AppSpec}
Generator:
  list: List
  git: Git
  clusters: Clusters
  selector: Selector
  matrix: {generators!: [InnerGenerator], template: Template}
  merge: {generators!: [InnerGenerator], mergeKeys!: [string], template: Template}
  scmProvider pullRequest clusterDecisionResource plugin: any
InnerGenerator: {list: List, git: Git, clusters: Clusters, selector: Selector, matrix merge scmProvider pullRequest clusterDecisionResource plugin: any}
List: {elements: [any], elementsYaml: string, template: Template}
Git:
  repoURL! revision! pathParamPrefix: string
  directories files: [{path!: string, exclude: bool}]
  requeueAfterSeconds: int
  values: Strings
  template: Template
Clusters: {selector: Selector, flatList: bool, values: Strings, template: Template}
Selector: {matchLabels: Strings, matchExpressions: [{key! operator!: string, values: [string]}]}
Strings: {"*": string}
