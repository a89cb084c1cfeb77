jsonnet:
  main: main.jsonnet
  tlas:
    tier: gold
