# Replace the words in capitals. The identity needs a federated credential for the cluster's OIDC issuer, with the
# subject system:serviceaccount:capacity:autopilot.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: autopilot
  namespace: capacity
  annotations:
    azure.workload.identity/client-id: CLIENT_ID
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: autopilot
  namespace: capacity
spec:
  schedule: "*/5 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      # The next tick is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels:
            azure.workload.identity/use: "true"
        spec:
          serviceAccountName: autopilot
          restartPolicy: Never
          containers:
            - name: tick
              image: REGISTRY/autopilot:live
              imagePullPolicy: Always
              args: [tick, --quiet]
              env:
                - name: CAPACITY_BUFFER_STACK
                  value: prod
                - name: BUFFER_SCHEDULE
                  value: "0 */5 * * * *"
                - name: CAPACITY_BUFFER_STORE
                  value: https://ACCOUNT.table.core.windows.net/autopilot
                - name: PULUMI_BACKEND_URL
                  value: azblob://state?storage_account=ACCOUNT
                - name: CAPACITY_BUFFER_WEBHOOK
                  valueFrom:
                    secretKeyRef: { name: autopilot, key: webhook, optional: true }
              resources:
                requests: { cpu: 500m, memory: 1Gi }
                limits: { memory: 2Gi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
