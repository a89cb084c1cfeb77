sources:
  - path: chart
    helm:
      releaseName: orders
  - path: chart
    helm:
      releaseName: invoices
      values: {size: 5Gi}
  - path: extras
