local workload = import 'workload.libsonnet';

std.manifestYamlStream(workload('web', 'registry.example/web:%s' % std.extVar('version')))
