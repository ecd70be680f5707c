package io.merapi.scheduler.scenario;

import io.merapi.api.Keys;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;

/** A pod. One without a job belongs to another scheduler. */
public final class SimPod {
    public final String name;
    public final String uid;
    public final SimJob job;
    public final SimTask task;
    public String node;
    public String phase = "Pending";
    public String reason;
    public String message;
    /** They go on top of those of its job and task. */
    public final Map<String, String> annotations = new TreeMap<>();
    /** The queue that its job was in when it was bound. */
    String queue;

    /** Why its kubelet rejected it. */
    String rejection;

    int version;
    public boolean terminating;
    boolean marked;
    Instant boundAt;
    Instant deletedAt;
    public int graceSeconds = 30;

    SimPod(String name, String uid, SimJob job, SimTask task) {
        this.name = name;
        this.uid = uid;
        this.job = job;
        this.task = task;
    }

    public boolean isFinished() {
        return phase.equals("Succeeded") || phase.equals("Failed");
    }

    public boolean takesRoom() {
        return node != null && !isFinished();
    }

    public String gpuKind() {
        return task.labels.get(Keys.GPU_KIND);
    }
}
