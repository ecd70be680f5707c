# A notebook, which borrows GPU memory while training does not need it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notebook
spec:
  replicas: 1
  # The GPU has no room for an old and a new pod together.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: notebook}
  template:
    metadata:
      labels: {app: notebook}
      annotations:
        scheduling.volcano.sh/queue-name: batch-jobs
        merapi.io/image.amd: rocm/pytorch
        merapi.io/image.nvidia: pytorch/pytorch
    spec:
      schedulerName: volcano
      containers:
        - name: main
          # A Deployment must name an image. The annotation for the GPU's vendor replaces it.
          image: pytorch/pytorch
          command: [sleep, infinity]
          resources:
            requests: {cpu: 2, memory: 4Gi}
            limits: {merapi.io/gpu: 1, merapi.io/gpu-memory: 20Gi}
