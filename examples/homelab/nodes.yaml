# Simulated machines. The sandbox adds the labels kubernetes.io/hostname and os, room for 110 pods, and the Ready condition.
---
# AMD Strix Halo, which setup/amd-shared-plugin.yaml offers 8 times. The kernel lets the GPU use 64Gi of the node's memory.
apiVersion: v1
kind: Node
metadata:
  name: khelben
  labels:
    kubernetes.io/arch: amd64
    volcano.sh/nodegroup-name: gpu
    amd.com/gpu.device-id: "1586"
    beta.amd.com/gpu.device-id.1586: "1"
    amd.com/gpu.vram: 64G
status:
  allocatable: {cpu: 32, memory: 94Gi, amd.com/gpu: 8}
---
# NVIDIA RTX 2070
apiVersion: v1
kind: Node
metadata:
  name: elminster
  labels:
    kubernetes.io/arch: amd64
    volcano.sh/nodegroup-name: gpu
    nvidia.com/gpu.product: NVIDIA-GeForce-RTX-2070
    nvidia.com/gpu.count: "1"
    nvidia.com/gpu.replicas: "1"
    nvidia.com/gpu.memory: "8192"
status:
  allocatable: {cpu: 16, memory: 62Gi, nvidia.com/gpu: 1}
---
# AMD Radeon 680M (RDNA2)
apiVersion: v1
kind: Node
metadata:
  name: drizzt
  labels:
    kubernetes.io/arch: amd64
    volcano.sh/nodegroup-name: gpu
    amd.com/gpu.device-id: "1681"
    beta.amd.com/gpu.device-id.1681: "1"
    amd.com/gpu.vram: 12G
status:
  allocatable: {cpu: 16, memory: 27Gi, amd.com/gpu: 1}
---
# Intel Arc A770
apiVersion: v1
kind: Node
metadata:
  name: danilo
  labels:
    kubernetes.io/arch: amd64
    volcano.sh/nodegroup-name: gpu
    intel.feature.node.kubernetes.io/gpu: "true"
    gpu.intel.com/device-id.0300-56a0.count: "1"
status:
  allocatable: {cpu: 22, memory: 62Gi, gpu.intel.com/i915: 1}
---
# Nine x86_64 CPU workers
apiVersion: v1
kind: Node
metadata:
  name: storm
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: bruenor
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: catti
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: regis
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: wulfgar
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 31Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-6
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-7
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-8
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-9
  labels: {kubernetes.io/arch: amd64, volcano.sh/nodegroup-name: cpu-amd64}
status:
  allocatable: {cpu: 4, memory: 16Gi}
---
# Five ARM64 CPU workers
apiVersion: v1
kind: Node
metadata:
  name: durnan
  labels: {kubernetes.io/arch: arm64, volcano.sh/nodegroup-name: cpu-arm64}
status:
  allocatable: {cpu: 4, memory: 4Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: jarlaxle
  labels: {kubernetes.io/arch: arm64, volcano.sh/nodegroup-name: cpu-arm64}
status:
  allocatable: {cpu: 4, memory: 4Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: mirt
  labels: {kubernetes.io/arch: arm64, volcano.sh/nodegroup-name: cpu-arm64}
status:
  allocatable: {cpu: 4, memory: 4Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: volo
  labels: {kubernetes.io/arch: arm64, volcano.sh/nodegroup-name: cpu-arm64}
status:
  allocatable: {cpu: 4, memory: 4Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: elaith
  labels: {kubernetes.io/arch: arm64, volcano.sh/nodegroup-name: cpu-arm64}
status:
  allocatable: {cpu: 4, memory: 8Gi}
