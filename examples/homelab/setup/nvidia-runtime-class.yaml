# The GpuKind rtx-2070 names this class. k3s creates it by itself, and Talos does not.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: nvidia
handler: nvidia
