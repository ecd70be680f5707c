# Three workers that start together, or not at all.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: hello
spec:
  schedulerName: volcano
  minAvailable: 3
  tasks:
    - name: worker
      replicas: 3
      template:
        metadata:
          annotations:
            # The sandbox runs no containers; this tells it how long to pretend.
            sandbox.merapi.io/duration: 30s
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox
              command: [sleep, "30"]
              resources:
                requests: {cpu: 1, memory: 256Mi}
