apiVersion: v1
kind: Service
metadata:
  name: web-${SITE}
  annotations:
    example.org/dashboard: https://graphs.example/${SITE}?node=${node}
    example.org/port: ${PORT}
spec:
  ports:
    - port: ${PORT|int}
