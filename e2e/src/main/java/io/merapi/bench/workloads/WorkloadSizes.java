package io.merapi.bench.workloads;

import java.time.Duration;

/** The sizes of the workloads. Published results use {@link #FULL}; smaller sizes are for quick checks. */
public record WorkloadSizes(int nodes, int pods, int waitingJobs, int samples, Duration idleWindow) {
    static final int NODE_CPUS = 32;
    static final int NODE_MEMORY_GIB = 128;
    static final int NODE_PODS = 110;
    static final int BURST_GANG_SIZE = 20;
    static final int SMALL_GANG_SIZE = 8;

    public static final WorkloadSizes FULL = new WorkloadSizes(500, 5_000, 10_000, 15, Duration.ofSeconds(30));

    public WorkloadSizes dividedBy(int divisor) {
        return new WorkloadSizes(
                nodes / divisor,
                pods / divisor,
                waitingJobs / divisor,
                Math.max(3, samples / divisor),
                idleWindow.dividedBy(divisor));
    }

    /** How many times smaller than {@link #FULL}. */
    public int shrink() {
        return FULL.pods / pods;
    }

    static String nodeName(int index) {
        return "node-" + index;
    }
}
