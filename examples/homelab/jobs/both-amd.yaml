# Needs both AMD GPUs at once. Without the annotation, its two pods could share the Strix Halo.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: both-amd
  annotations:
    merapi.io/share-gpu-cards: "false"
spec:
  schedulerName: volcano
  queue: ml-training
  minAvailable: 2
  tasks:
    - name: worker
      replicas: 2
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 4, memory: 8Gi}
                limits: {amd.com/gpu: 1}
