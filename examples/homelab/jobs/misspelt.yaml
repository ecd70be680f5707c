# Refused: the queue is misspelt.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: misspelt
spec:
  schedulerName: volcano
  queue: ml-trainig
  minAvailable: 1
  tasks:
    - name: worker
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
                limits: {amd.com/gpu: 1}
