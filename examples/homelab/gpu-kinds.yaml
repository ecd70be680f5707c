# The same kinds as in charts/merapi/values-homelab.yaml, whose comments explain them.
---
apiVersion: merapi.io/v1alpha1
kind: GpuKind
metadata:
  name: strix-halo
spec:
  resourceName: amd.com/gpu
  nodeSelector: {amd.com/gpu.device-id: "1586"}
  unifiedMemory: true
  sharedBy: 8
---
apiVersion: merapi.io/v1alpha1
kind: GpuKind
metadata:
  name: rtx-2070
spec:
  resourceName: nvidia.com/gpu
  runtimeClassName: nvidia
---
apiVersion: merapi.io/v1alpha1
kind: GpuKind
metadata:
  name: rdna2-680m
spec:
  resourceName: amd.com/gpu
  nodeSelector: {amd.com/gpu.device-id: "1681"}
  unifiedMemory: true
---
apiVersion: merapi.io/v1alpha1
kind: GpuKind
metadata:
  name: arc
spec:
  resourceName: gpu.intel.com/i915
  memory: 16Gi
