package io.merapi.api;

import org.jspecify.annotations.Nullable;

/** Well-known names, and the keys of labels and annotations. */
public final class Keys {
    public static final String SCHEDULER_NAME = "volcano";
    public static final String DEFAULT_QUEUE = "default";
    public static final String ROOT_QUEUE = "root";

    /** Pod annotation: the only key that makes a pod a member of a PodGroup. */
    public static final String GROUP_NAME = "scheduling.k8s.io/group-name";
    /** Pod or Namespace annotation that chooses a queue. */
    public static final String QUEUE_CHOICE = "scheduling.volcano.sh/queue-name";
    /** Annotation on a workload: the minMember of its automatic PodGroup. */
    public static final String GROUP_MIN_MEMBER = "scheduling.volcano.sh/group-min-member";

    public static final String JOB_NAME = "volcano.sh/job-name";
    public static final String JOB_NAMESPACE = "volcano.sh/job-namespace";
    public static final String JOB_VERSION = "volcano.sh/job-version";
    public static final String JOB_RETRY_COUNT = "volcano.sh/job-retry-count";
    public static final String JOB_FORWARDING = "volcano.sh/job-forwarding";
    /** A pod's task, which is its role in the gang. */
    public static final String TASK_SPEC = "volcano.sh/task-spec";

    public static final String TASK_INDEX = "volcano.sh/task-index";
    public static final String TASK_PRIORITY = "volcano.sh/task-priority";
    public static final String TEMPLATE_UID = "volcano.sh/template-uid";
    public static final String PARTITION_ID = "volcano.sh/partition-id";
    /** Pod label: the queue of a job's pod. Unlike {@link #QUEUE_CHOICE}, setting it does not select a queue. */
    public static final String QUEUE_NAME = "volcano.sh/queue-name";

    public static final String OUT_OF_SYNC = "volcano.sh/controller-out-of-sync";

    /** Pod annotation: its template names its node, so a replacement would go to the same one. */
    public static final String PINNED = "merapi.io/pinned";

    /**
     * Pod annotation: how many earlier pods of its name kubelets have rejected for their NUMA alignment, since one ran.
     */
    public static final String NUMA_REJECTIONS = "merapi.io/numa-rejections";

    /** Pod annotation that the scheduler writes with the bind: the queue that the pod is charged to. */
    public static final String BOUND_QUEUE = "merapi.io/bound-queue";
    /** Pod annotation that the scheduler writes with the bind: the PodGroup that the pod stays in. */
    public static final String BOUND_GROUP = "merapi.io/bound-group";
    /** Pod annotation that the scheduler writes with the bind: the user that the pod counts under. */
    public static final String BOUND_USER = "merapi.io/bound-user";

    /** Annotation that admission writes on a vcjob, job owner or PodGroup: who created it. See {@link Users}. */
    public static final String USER = "merapi.io/user";
    /** Annotation that admission writes on a CronJob, JobFlow or JobTemplate: who last changed what it runs. */
    public static final String EDITED_BY = "merapi.io/edited-by";
    /** Annotation that admission writes with {@link #EDITED_BY}: when that was, in RFC 3339. */
    public static final String EDITED_AT = "merapi.io/edited-at";

    public static final String PREEMPTABLE = "volcano.sh/preemptable";
    public static final String COOLDOWN_TIME = "volcano.sh/cooldown-time";
    public static final String REVOCABLE_ZONE = "volcano.sh/revocable-zone";
    public static final String JDB_MIN_AVAILABLE = "volcano.sh/jdb-min-available";
    public static final String JDB_MAX_UNAVAILABLE = "volcano.sh/jdb-max-unavailable";
    public static final String NUMA_TOPOLOGY_POLICY = "volcano.sh/numa-topology-policy";
    public static final String NETWORK_TOPOLOGY_MODE = "volcano.sh/network-topology-mode";
    public static final String NETWORK_TOPOLOGY_HIGHEST_TIER = "volcano.sh/network-topology-highest-tier";
    public static final String HIERARCHY = "volcano.sh/hierarchy";
    public static final String HIERARCHY_WEIGHTS = "volcano.sh/hierarchy-weights";
    public static final String NODE_GROUP = "volcano.sh/nodegroup-name";
    /** HyperNode label: the source that discovered it, and that may change or delete it. */
    public static final String TOPOLOGY_SOURCE = "volcano.sh/network-topology-source";

    public static final String SLA_WAITING_TIME = "volcano.sh/sla-waiting-time";
    /** Used if {@link #SLA_WAITING_TIME} is absent. */
    public static final String BARE_SLA_WAITING_TIME = "sla-waiting-time";

    public static final String TASK_TOPOLOGY_AFFINITY = "volcano.sh/task-topology-affinity";
    public static final String TASK_TOPOLOGY_ANTI_AFFINITY = "volcano.sh/task-topology-anti-affinity";
    public static final String TASK_TOPOLOGY_ORDER = "volcano.sh/task-topology-task-order";

    /**
     * PodGroup annotation: the requests and constraints of the group's pods, so that it can be enqueued before they
     * exist.
     */
    public static final String TASK_SHAPES = "merapi.io/task-shapes";
    /** On a vcjob's PodGroup and pods: a digest of the job's queue, resources and placement when they were created. */
    public static final String SPEC_REVISION = "merapi.io/spec-revision";
    /**
     * On a PodGroup that replaces another because its vcjob was edited: when the first of them was created. The
     * controller keeps it in the job's status.controlledResources too.
     */
    public static final String QUEUED_AT = "merapi.io/queued-at";
    /** On a vcjob, a PodGroup or a pod: "true" if the work needs all its pods and GPUs, so that fewer are never suggested. */
    public static final String FIXED_WORLD_SIZE = "merapi.io/fixed-world-size";
    /** Job annotation: "true" suspends the job, and taking that back resumes it. */
    public static final String SUSPEND = "merapi.io/suspend";
    /** Job or JobFlow annotation: "true", or the object's own UID, stops it until it is retried. */
    public static final String CANCEL = "merapi.io/cancel";
    /** Job or JobFlow annotation: each new value runs it again, if it has failed or was cancelled. */
    public static final String RETRY = "merapi.io/retry";

    /** Job annotation: "true" has a lost pod force-deleted even if it may still be writing to a volume. */
    public static final String FORCE_DELETE_LOST_PODS = "merapi.io/force-delete-lost-pods";

    /** Job annotation: how long the job may run before it is failed. Under a QueuePolicy, also for a PodGroup. */
    public static final String ACTIVE_DEADLINE = "merapi.io/active-deadline";

    /**
     * Annotation of an automatic PodGroup: the activeDeadlineSeconds of its bare pod or batch/v1 Job, as a Go duration.
     * It stands in for {@link #ACTIVE_DEADLINE}. Above a queue's max it is capped and not refused, since it may be only a
     * safety net, and a Job's also counts the time that it waits.
     */
    public static final String WORKLOAD_DEADLINE = "merapi.io/workload-deadline";

    /** Annotation of an automatic PodGroup: when and why its batch/v1 Job failed, was suspended or succeeded early. */
    public static final String WORKLOAD_END = "merapi.io/workload-end";

    /**
     * How long a job under a QueuePolicy has run, and may run. The scheduler writes it on the PodGroup and with each
     * bind, and the controller keeps a copy in a vcjob's status.controlledResources.
     */
    public static final String RUN_TIME = "merapi.io/run-time";

    /**
     * PodGroup annotation that the scheduler writes: the group's runs, and why each ended. It also starts the keys of a
     * vcjob's history in status.controlledResources.
     */
    public static final String HISTORY = "merapi.io/history";

    /** PodGroup annotation: how long the group expects to run, as a Go duration. */
    public static final String RUNNING_ESTIMATE = "merapi.io/running-estimate";
    /** Job or PodGroup annotation: "true" puts the whole gang on one node. */
    public static final String SINGLE_NODE = "merapi.io/single-node";
    /** Queue annotation: how many of its jobs may run at once. */
    public static final String MAX_RUNNING_JOBS = "merapi.io/max-running-jobs";
    /** PodGroup annotation that the scheduler writes: the capacity that is held for the group. */
    public static final String HOLD = "merapi.io/hold";

    /** On a running PodGroup, by the scheduler: the minimum and the priority with which its pods were bound. */
    public static final String STARTED_WITH = "merapi.io/started-with";
    /** PodGroup annotation that the scheduler writes: when the waiting group should start. */
    public static final String ESTIMATED_START = "merapi.io/estimated-start";
    /** PodGroup annotation that the scheduler writes: when the group may make a reclaim that idles more than it gives. */
    public static final String RECLAIM_AFTER = "merapi.io/reclaim-after";
    /** QueuePolicy annotation that admission writes: when an update set nonPreemptable to WithinShare. */
    public static final String WITHIN_SHARE_SINCE = "merapi.io/within-share-since";

    /** On a queue or a kind of GPU: a digest of the chart's entry that was last applied to it. */
    public static final String DECLARED = "merapi.io/declared";

    /** GPUs of any vendor: a resource that a task may ask for, and that queues count. */
    public static final String ANY_GPU = "merapi.io/gpu";
    /** The resource by which a task says how much memory each of its GPUs must have. */
    public static final String GPU_MEMORY = "merapi.io/gpu-memory";

    /**
     * A container's variable: the bytes of its GPU that it may use. On a shared card the scheduler books this much. It
     * is a variable because a pod's annotations can be edited after the bind, and its variables cannot.
     */
    public static final String GPU_MEMORY_VARIABLE = "MERAPI_GPU_MEMORY_BYTES";

    /** A container's variable: the part of its GPU's memory that it may use, as a decimal above 0 and up to 1. */
    public static final String GPU_MEMORY_FRACTION_VARIABLE = "MERAPI_GPU_MEMORY_FRACTION";

    /** Job or PodGroup annotation, "true" or "false": whether two of its pods may use the same shared card. */
    public static final String SHARE_GPU_CARDS = "merapi.io/share-gpu-cards";
    /** Followed by a GpuKind's name: the resource under which queues count GPUs of that kind. */
    public static final String GPU_OF_KIND = "gpu.merapi.io/";
    /** Pod template annotation: the acceptable GpuKinds, in order of preference. */
    public static final String GPU_KINDS = "merapi.io/gpu-kinds";
    /** Pod template annotation, followed by a vendor or GpuKind: the image to use on its GPUs. */
    public static final String GPU_IMAGE = "merapi.io/image.";
    /**
     * Pod template annotation, followed by a vendor or GpuKind, a dot and a name: an environment variable to set on its
     * GPUs.
     */
    public static final String GPU_ENV = "merapi.io/env.";
    /** Job annotation: "true" lets the pods of one task have different kinds. */
    public static final String MIX_GPU_KINDS = "merapi.io/mix-gpu-kinds";
    /** Job or PodGroup annotation: "false" gives all tasks GPUs of one vendor, and "true" lets each have any. */
    public static final String MIX_GPU_VENDORS = "merapi.io/mix-gpu-vendors";
    /** PodGroup annotation that the scheduler writes: the kind for each pod. */
    public static final String GPU_CHOICE = "merapi.io/gpu-choice";
    /** Pod label: the GpuKind that the pod was created for. */
    public static final String GPU_KIND = "merapi.io/gpu-kind";
    /** Pod annotation: a digest of that GpuKind's spec when the pod was created. */
    public static final String GPU_KIND_REVISION = "merapi.io/gpu-kind-revision";

    /** Pod annotation that admission writes outside a vcjob: the request for merapi.io/gpu that it has rewritten. */
    public static final String GPU_REQUEST = "merapi.io/gpu-request";

    /** PodGroup annotation that the scheduler writes: the kinds of GPU for the pods that it is replacing. */
    public static final String GPU_REPLACEMENT = "merapi.io/gpu-replacement";

    /** Job, PodGroup or Queue annotation: the architectures that the images support. */
    public static final String ARCHITECTURES = "merapi.io/architectures";
    /** Job, PodGroup or Queue annotation: "true" keeps a gang on one architecture. */
    public static final String SINGLE_ARCHITECTURE = "merapi.io/single-architecture";

    /** Pod label: its PodGroup of scheduling.x-k8s.io. */
    public static final String COSCHEDULING_GROUP = "scheduling.x-k8s.io/pod-group";

    /** PodGroup annotation: the UID of the other scheduler's PodGroup that this one is a copy of. */
    public static final String MIRRORS = "merapi.io/mirrors";

    /** PodGroup annotation: the owners above its own, the top one last, as in Deployment.apps/llm. */
    public static final String HIGHER_OWNERS = "merapi.io/higher-owners";

    /** PodGroup annotation: its Deployment's replicas, while a rolling update has more pods than that. */
    public static final String SURGE_ABOVE = "merapi.io/surge-above";

    /** PodGroup annotation: its StatefulSet creates a pod only when the one before is ready, so its gang cannot form. */
    public static final String ORDERED_READY = "merapi.io/ordered-ready";

    private Keys() {}

    /** The value of a {@link #TASK_PRIORITY} annotation, or null if it is absent or no number. */
    public static @Nullable Integer taskPriority(@Nullable String annotation) {
        try {
            return annotation == null ? null : Integer.valueOf(annotation);
        } catch (NumberFormatException e) {
            return null;
        }
    }
}
