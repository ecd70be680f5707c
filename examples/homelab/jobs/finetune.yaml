# Only the Strix Halo has this much. It is within the 4/9 of that GPU which the weights give to ml-training.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: finetune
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
        spec:
          restartPolicy: Never
          containers:
            - name: main
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 4, memory: 8Gi}
                limits: {merapi.io/gpu: 1, merapi.io/gpu-memory: 28Gi}
