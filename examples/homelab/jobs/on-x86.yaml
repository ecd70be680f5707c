# A gang for the x86_64 workers. Its queue keeps it off the GPU nodes, which are x86_64 too.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: on-x86
spec:
  schedulerName: volcano
  queue: default
  minAvailable: 3
  tasks:
    - name: worker
      replicas: 3
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {kubernetes.io/arch: amd64}
          containers:
            - name: main
              image: busybox
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 3, memory: 8Gi}
