# The example of docs/concepts/reservation.md. Each pod fills one of the homelab's five arm64 nodes.
#   kubectl merapi simulate --local -f examples/homelab -f examples/backfill.yaml
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: first
spec:
  schedulerName: volcano
  queue: default
  runningEstimate: 1h
  tasks:
    - name: worker
      replicas: 3
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {kubernetes.io/arch: arm64}
          containers:
            - {name: main, image: busybox, command: [sleep, "60"], resources: {requests: {cpu: 4}}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: big
  annotations: {merapi.io/submit-after: 5m}
spec:
  schedulerName: volcano
  queue: default
  runningEstimate: 30m
  tasks:
    - name: worker
      replicas: 5
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {kubernetes.io/arch: arm64}
          containers:
            - {name: main, image: busybox, command: [sleep, "60"], resources: {requests: {cpu: 4}}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: long
  annotations: {merapi.io/submit-after: 20m}
spec:
  schedulerName: volcano
  queue: default
  runningEstimate: 2h
  tasks:
    - name: worker
      replicas: 2
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {kubernetes.io/arch: arm64}
          containers:
            - {name: main, image: busybox, command: [sleep, "60"], resources: {requests: {cpu: 4}}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: short
  annotations: {merapi.io/submit-after: 25m}
spec:
  schedulerName: volcano
  queue: default
  runningEstimate: 20m
  tasks:
    - name: worker
      replicas: 2
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {kubernetes.io/arch: arm64}
          containers:
            - {name: main, image: busybox, command: [sleep, "60"], resources: {requests: {cpu: 4}}}
