apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  region: {{ .Values.region | quote }}
