package io.merapi.controller.service.jobflow;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.merapi.api.flow.JobFlow;
import io.merapi.controller.service.operator.PrimaryEventSource;
import io.merapi.controller.service.operator.UpdateControls;
import io.merapi.controller.wiring.jobflow.JobFlowController;
import java.util.List;

/**
 * Reconciles one JobFlow: creates the jobs of the steps that are ready, and updates its status. The logic is in {@link
 * JobFlowController}.
 */
@ControllerConfiguration(name = "jobflows")
public final class JobFlowReconciler implements Reconciler<JobFlow> {
    private final JobFlowController controller;
    private final PrimaryEventSource<JobFlow> events;

    public JobFlowReconciler(JobFlowController controller, PrimaryEventSource<JobFlow> events) {
        this.controller = controller;
        this.events = events;
    }

    @Override
    public List<EventSource<?, JobFlow>> prepareEventSources(EventSourceContext<JobFlow> context) {
        events.attach(context.getPrimaryCache()::get, controller);
        return List.of(events);
    }

    @Override
    public UpdateControl<JobFlow> reconcile(JobFlow flow, Context<JobFlow> context) {
        events.onReconcile(flow);
        return UpdateControls.rescheduleAt(controller.reconcile(flow));
    }
}
