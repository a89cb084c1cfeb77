namePrefix: shop-
resources:
  - database.yaml
secretGenerator:
  - name: mail
    envs: [mail.env]
