# A gang for the ARM64 workers.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: on-arm
spec:
  schedulerName: volcano
  queue: batch-jobs
  minAvailable: 3
  tasks:
    - name: worker
      replicas: 3
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {kubernetes.io/arch: arm64}
          containers:
            - name: main
              image: busybox
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 3, memory: 2Gi}
