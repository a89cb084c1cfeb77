creation_rules:
  - path_regex: \.yaml$
    encrypted_regex: ^(data|stringData)$
    age: age1gysk66d2m0jx9asavvqases09nwsk8d59xyvm29ejjrd99jcpg0sths3v3
  - age: age1gysk66d2m0jx9asavvqases09nwsk8d59xyvm29ejjrd99jcpg0sths3v3
