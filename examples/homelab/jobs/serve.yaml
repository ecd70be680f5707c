# Inference on the Radeon 680M. The label keeps it to that kind.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: serve
spec:
  schedulerName: volcano
  queue: inference
  minAvailable: 1
  tasks:
    - name: server
      replicas: 1
      template:
        metadata:
          labels: {merapi.io/gpu-kind: rdna2-680m}
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 4, memory: 8Gi}
                limits: {amd.com/gpu: 1}
