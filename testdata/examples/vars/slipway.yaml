vars:
  SITE: north
  PORT: 8080
