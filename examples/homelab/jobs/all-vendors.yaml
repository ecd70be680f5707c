# One gang on an AMD, an NVIDIA and an Intel GPU.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: all-vendors
spec:
  schedulerName: volcano
  queue: ml-training
  minAvailable: 3
  tasks:
    - name: amd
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
    - name: nvidia
      replicas: 1
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 4, memory: 8Gi}
                limits: {nvidia.com/gpu: 1}
    - name: intel
      replicas: 1
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 4, memory: 8Gi}
                limits: {gpu.intel.com/i915: 1}
