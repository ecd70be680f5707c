package io.merapi.controller.wiring.jobflow;

import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.core.jobflow.JobFlowPlanner;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.wiring.jobowner.JobOwnerController;
import io.merapi.controller.wiring.jobowner.JobsByOwnerIndex;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Reconciles JobFlows with the {@link JobFlowPlanner}. JobTemplates are its secondary resource: each step's job is made
 * from one.
 */
public final class JobFlowController extends JobOwnerController<JobFlow> {
    private final Map<ReconcileKey, JobTemplate> templates = new ConcurrentHashMap<>();

    public JobFlowController(
            PrimaryCache<JobFlow> flows, JobsByOwnerIndex jobs, WriteSender writes, ControllerClock tasks) {
        super(JobFlow.class, flows, jobs, writes, tasks);
    }

    @Override
    protected JobOwnerPlan plan(JobFlow flow, List<Job> ownedJobs, Instant now) {
        String namespace = flow.getMetadata().getNamespace();
        return JobFlowPlanner.plan(
                flow, ownedJobs, name -> Optional.ofNullable(templates.get(new ReconcileKey(namespace, name))), now);
    }

    /** Whether the job's JobFlow has yet to record its end. Until then the job's time to live must not delete it. */
    public boolean awaitsResultOf(Job job) {
        return ownerMayMatch(job, flow -> JobFlowPlanner.awaitsResultOf(flow, job));
    }

    public WatchSpec<?> templateWatch() {
        return WatchSpec.optional(
                JobTemplate.class,
                WatchListener.of(this::templateChanged, ref -> templates.remove(ReconcileKey.of(ref))));
    }

    private void templateChanged(JobTemplate template) {
        var key = ReconcileKey.of(template);
        if (template.isMarkedForDeletion()) {
            templates.remove(key);
            return;
        }
        JobTemplate before = templates.put(key, template);
        // A step may be waiting for this template to exist, or to be corrected.
        if (before == null || !Objects.equals(before.getSpec(), template.getSpec())) {
            enqueueAllIn(key.namespace());
        }
    }
}
