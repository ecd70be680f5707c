# Offers the GPU of each Strix Halo node 8 times as amd.com/gpu. AMD's own device plugin cannot share a GPU, so this is
# squat/generic-device-plugin. Take AMD's plugin off these nodes first: see docs/tasks/share-gpus.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: amd-shared-plugin
  namespace: kube-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: amd-shared-plugin}
  template:
    metadata:
      labels: {app.kubernetes.io/name: amd-shared-plugin}
    spec:
      # AMD's node labeller sets this label. The GpuKind strix-halo selects the same nodes.
      nodeSelector: {amd.com/gpu.device-id: "1586"}
      # Without this pod the node offers no GPU, so neither a taint nor another pod may displace it.
      tolerations: [{operator: Exists}]
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      containers:
        - name: plugin
          image: squat/generic-device-plugin:0.2.0
          args:
            # The resource is DOMAIN/NAME. With AMD's own name, pods that ask for amd.com/gpu can still use this node.
            - --domain=amd.com
            # ROCm needs both paths, so they are one group. Its count must equal the GpuKind's sharedBy.
            - '--device={"name": "gpu", "groups": [{"count": 8, "paths": [{"path": "/dev/dri"}, {"path": "/dev/kfd"}]}]}'
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            # Kubernetes requires this of a device plugin, which creates its socket in the kubelet's folder.
            privileged: true
          volumeMounts:
            - {name: kubelet-sockets, mountPath: /var/lib/kubelet/device-plugins}
            - {name: host-devices, mountPath: /dev}
      volumes:
        - name: kubelet-sockets
          hostPath: {path: /var/lib/kubelet/device-plugins}
        - name: host-devices
          hostPath: {path: /dev}
