image:
  # The images are REPOSITORY/merapi-admission, merapi-controller and merapi-scheduler.
  repository: merapi
  # native or jvm.
  flavor: native
  # Used as it is. Empty means the chart's appVersion, with -jvm after it for that flavor.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

crds:
  # false leaves the CRDs alone. Helm never deletes them either way.
  install: true

# The values of schedulerName that Merapi answers to. The first is a job's default.
# With kube-batch among them, its PodGroups count too.
schedulerNames: [volcano]

# How long a leader that has died keeps its standby waiting.
leaseDuration: 15s

# For every object of the release.
commonLabels: {}

# Queues that the controller creates and keeps up to date, each as {name, labels, annotations, spec}.
# See values-homelab.yaml.
queues: []

# The same for QueuePolicies, each named after its queue. A queue without one is open to every namespace.
queuePolicies: []

# The same for GpuKinds.
gpuKinds: []

# For all three services. The same key under admission, controller or scheduler replaces it for that one.
common:
  replicas: 2
  logLevel: INFO
  # text, or json for one JSON object a line.
  logFormat: text
  # Empty means the chart's own class, merapi, which has the highest value that a user's class may have.
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  # Empty means different zones, where there are some.
  affinity: {}
  # Empty means different nodes, where there are some. A constraint without a labelSelector gets the service's own.
  topologySpreadConstraints: []
  # Lets a drain take one replica at a time.
  disruptionBudget: true
  deploymentLabels: {}
  podLabels: {}
  podAnnotations: {}
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  env: []
  volumes: []
  volumeMounts: []

# Each heap is sized from the memory limit. CPU has no limit, because the work comes in bursts that throttling would stretch.
admission:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  maxQueueDepth: 5
  # More matchExpressions that a namespace must meet for its objects to be reviewed.
  namespaceExpressions: []
  service:
    ipFamilyPolicy: ""
    ipFamilies: []
  certManager:
    # Takes the certificate from cert-manager. Otherwise the service makes and rotates its own.
    enabled: false
    # An issuer that fills in ca.crt, as {name, kind, group}. Empty means a CA that the chart sets up.
    issuerRef: {}

controller:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  # The text of volcano-controller.conf, which configures the discovery of HyperNodes. A change needs no restart.
  config: ""

scheduler:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  # The text of volcano-scheduler.conf. A change needs no restart.
  config: |
    actions: "enqueue, allocate, backfill"
    tiers:
    - plugins:
      - name: priority
      - name: gang
      - name: conformance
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

userRoles:
  # Adds the roles vcjob-editor-role and vcjob-viewer-role to Kubernetes' own admin, edit and view.
  aggregate: false
  # More labels for those two roles, such as those of your own aggregation rules.
  labels: {}
  # The groups that get the role merapi-cluster-viewer, which kubectl merapi queues, usage and why need. It shows the
  # queues, the nodes and everyone's PodGroups, but no pods. For all users: [system:authenticated].
  clusterViewerGroups: []

monitoring:
  # These two need the Prometheus Operator's CRDs. The labels are for your Prometheus to select them by.
  serviceMonitors:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {}
