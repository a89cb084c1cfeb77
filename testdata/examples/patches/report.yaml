apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
  labels: {tier: batch}
spec:
  schedule: "@hourly"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: report
              image: registry.example/report:1.4
