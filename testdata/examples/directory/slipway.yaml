directory:
  recurse: true
