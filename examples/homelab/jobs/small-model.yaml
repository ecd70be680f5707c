# Any of the four GPUs will do, and it gets the smallest that has room.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  generateName: small-model-
spec:
  schedulerName: volcano
  queue: ml-training
  minAvailable: 1
  tasks:
    - name: worker
      replicas: 1
      template:
        metadata:
          annotations:
            merapi.io/image.amd: rocm/pytorch
            merapi.io/image.nvidia: pytorch/pytorch
            merapi.io/image.intel: intel/intel-extension-for-pytorch
            merapi.io/env.rdna2-680m.HSA_OVERRIDE_GFX_VERSION: 10.3.0
        spec:
          restartPolicy: Never
          containers:
            - name: main
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 4, memory: 8Gi}
                limits: {merapi.io/gpu: 1, merapi.io/gpu-memory: 6Gi}
