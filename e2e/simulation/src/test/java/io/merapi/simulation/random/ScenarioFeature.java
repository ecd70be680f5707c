package io.merapi.simulation.random;

/** What the cluster and the workload of a seed may have, each with the share of seeds that have it. */
public enum ScenarioFeature {
    LARGE_CLUSTER(0.04),
    QUEUE_TREE(0.3),
    CAPABILITIES(0.35),
    GUARANTEES(0.15),
    GPU_KINDS(0.2),
    AFFINITY(0.25),
    TOPOLOGY(0.2),
    RESOURCE_QUOTA(0.2),
    /** A ResourceQuota limits the pods of the highest priority class. */
    SCOPED_QUOTA(0.08),
    PINNED_TEMPLATES(0.1),
    SLOW_TERMINATION(0.25),
    EXTREME_NUMBERS(0.12),
    /** Jobs run for up to an hour, so that others wait long enough for a reservation. */
    LONG_JOBS(0.15),
    /**
     * Many long jobs in a tree of queues whose parent may use most of the cluster, so that several reservations
     * compete.
     */
    BACKLOG(0.05),
    /** Small pods of low priority fill the cluster, so that a preemptor has many victims to choose from. */
    MANY_VICTIMS(0.04),
    /** Some pods are not preemptable, and the run goes on with a tenant that tries to keep the cluster, in {@code ReclaimScenario}. */
    PROTECTED_PODS(0.08),
    /** The run goes on with a wait of up to 3 days, in {@code StarvationScenario}. */
    WAIT_OF_DAYS(0.015),
    /** The run goes on with work that outlasts its queue's limit on running time, in {@code RunTimeScenario}. */
    TIME_LIMITS(0.06),
    /** Some nodes also have one or two cards that are shared by memory. */
    SHARED_CARDS(0.15),
    /** No GpuKind describes the GPUs that are used whole, so their kinds come from the nodes' labels. */
    DERIVED_KINDS(0.05),
    /** The first two nodes have vGPU cards, whose device plugin must guess which pod it is asked for. */
    VGPU(0.12),
    /** Every node has DRA devices, for which many pods have a claim. */
    DEVICE_CLAIMS(0.12),
    /** ReplicaSets, operators and bare pods ask for merapi.io/gpu too. */
    ANY_GPU_IN_ANY_POD(0.12),
    /** Maintenance windows and bookings are made, moved and deleted. */
    NODE_RESERVATIONS(0.15),
    /** QueuePolicies limit the namespaces and priority classes of some queues, and tenants try to get around them. */
    QUEUE_POLICIES(0.15),
    /** The queues and requests of vcjobs are edited as they are about to start, and their estimates while they run. */
    JOB_EDITS(0.2),
    /** Three users submit the vcjobs, and QueuePolicies limit each user's running jobs and CPUs. */
    USER_LIMITS(0.15);

    final double shareOfSeeds;

    ScenarioFeature(double shareOfSeeds) {
        this.shareOfSeeds = shareOfSeeds;
    }
}
