# A model whose work can wait, so it is in a queue that may give way.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: summarizer
spec:
  replicas: 1
  # The GPU has no room for an old and a new pod together.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: summarizer}
  template:
    metadata:
      labels: {app: summarizer}
      annotations:
        scheduling.volcano.sh/queue-name: batch-jobs
        merapi.io/image.amd: rocm/vllm
        merapi.io/image.nvidia: vllm/vllm-openai
    spec:
      schedulerName: volcano
      containers:
        - name: main
          # A Deployment must name an image. The annotation for the GPU's vendor replaces it.
          image: vllm/vllm-openai
          command: [sleep, infinity]
          resources:
            requests: {cpu: 2, memory: 4Gi}
            limits: {merapi.io/gpu: 1, merapi.io/gpu-memory: 20Gi}
