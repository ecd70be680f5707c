# For the homelab of examples/homelab, whose nodes carry the label volcano.sh/nodegroup-name.

scheduler:
  config: |
    # nodegroup keeps each queue's work on the nodes that queues.yaml gives it.
    actions: enqueue, allocate, preempt, reclaim, backfill
    tiers:
      - plugins:
          - name: priority
          - name: gang
          - name: conformance
          - name: pdb
          - name: fairshare
            arguments:
              fairshare.halfLifeMinutes: 10080
      - plugins:
          - name: overcommit
          - name: drf
          - name: predicates
          - name: proportion
          - name: nodegroup
            arguments:
              nodegroup.unrestrictedWithoutAffinity: true
          - name: nodeorder
          - name: binpack
          - name: fragmentation

# A queue's weight is its share of the nodes that it may use.
queues:
  - name: ml-training
    spec:
      weight: 4
      affinity:
        nodeGroupAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [gpu]
  - name: inference
    spec:
      weight: 3
      # It takes its share back from those who borrowed it, and nothing that it has is ever taken.
      reclaimable: false
      affinity:
        nodeGroupAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [gpu]
  - name: batch-jobs
    spec:
      weight: 2
      affinity:
        nodeGroupAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [gpu, cpu-amd64, cpu-arm64]
          preferredDuringSchedulingIgnoredDuringExecution: [cpu-amd64, cpu-arm64]
  - name: default
    spec:
      weight: 1
      affinity:
        nodeGroupAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [cpu-amd64, cpu-arm64]

# AMD's and NVIDIA's node labels give the memory of their devices, and Intel's do not.
# docs/tasks/share-gpus.md sets up the nodes. Afterwards, kubectl merapi doctor checks these kinds against them.
gpuKinds:
  - name: strix-halo
    spec:
      resourceName: amd.com/gpu
      # The PCI device ID. Unlike the label amd.com/gpu.vram, it does not change with firmware and kernel settings.
      nodeSelector: {amd.com/gpu.device-id: "1586"}
      # This node's 94Gi include the GPU's memory. Say false if the GPU uses a firmware carve-out, which the node's
      # memory already lacks: see docs/tasks/share-gpus.md#carve-out-or-unified-memory.
      unifiedMemory: true
      # The count in examples/homelab/setup/amd-shared-plugin.yaml, which replaces AMD's device plugin on this node.
      sharedBy: 8
  - name: rtx-2070
    spec:
      resourceName: nvidia.com/gpu
      # k3s has this RuntimeClass. On Talos, apply examples/homelab/setup/nvidia-runtime-class.yaml.
      runtimeClassName: nvidia
  - name: rdna2-680m
    spec:
      resourceName: amd.com/gpu
      nodeSelector: {amd.com/gpu.device-id: "1681"}
      # As for strix-halo, say false if the GPU uses a firmware carve-out.
      unifiedMemory: true
  - name: arc
    spec:
      resourceName: gpu.intel.com/i915
      memory: 16Gi
