package io.merapi.controller.service.job;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.merapi.api.batch.Job;
import io.merapi.controller.service.operator.PrimaryEventSource;
import io.merapi.controller.service.operator.UpdateControls;
import io.merapi.controller.wiring.job.JobController;
import io.merapi.controller.wiring.jobowner.JobsByOwnerIndex;
import java.util.List;

/**
 * Reconciles one Job: creates and deletes its PodGroup and pods, and updates its status. The logic is in {@link
 * JobController}.
 */
@ControllerConfiguration(name = "jobs")
public final class JobReconciler implements Reconciler<Job> {
    private final JobController controller;
    private final JobsByOwnerIndex jobsByOwner;
    private final PrimaryEventSource<Job> events;

    public JobReconciler(JobController controller, JobsByOwnerIndex jobsByOwner, PrimaryEventSource<Job> events) {
        this.controller = controller;
        this.jobsByOwner = jobsByOwner;
        this.events = events;
    }

    @Override
    public List<EventSource<?, Job>> prepareEventSources(EventSourceContext<Job> context) {
        events.attach(context.getPrimaryCache()::get, controller);
        // fabric8 calls an indexer as the cache changes, but event handlers only later (see its ProcessorStore). So
        // only an indexer ensures that our index is complete as soon as the cache is synced.
        jobsByOwner.clear();
        context.getPrimaryCache().addIndexer("owner", job -> {
            jobsByOwner.add(job);
            return List.of();
        });
        return List.of(events);
    }

    @Override
    public UpdateControl<Job> reconcile(Job job, Context<Job> context) {
        events.onReconcile(job);
        return UpdateControls.rescheduleAt(controller.reconcile(job));
    }
}
