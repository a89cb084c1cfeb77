// A Deployment with a Service in front of it.
function(name, image)
  local labels = { app: name };
  [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: name },
      spec: {
        selector: { matchLabels: labels },
        template: {
          metadata: { labels: labels },
          spec: { containers: [{ name: name, image: image }] },
        },
      },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: name },
      spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
    },
  ]
