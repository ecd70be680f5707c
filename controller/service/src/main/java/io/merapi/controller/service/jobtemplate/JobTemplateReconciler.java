package io.merapi.controller.service.jobtemplate;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.merapi.api.flow.JobTemplate;
import io.merapi.controller.service.operator.PrimaryEventSource;
import io.merapi.controller.service.operator.UpdateControls;
import io.merapi.controller.wiring.jobtemplate.JobTemplateController;
import java.util.List;

/**
 * Reconciles one JobTemplate: lists in its status the jobs that were made from it. The logic is in {@link
 * JobTemplateController}.
 */
@ControllerConfiguration(name = "jobtemplates")
public final class JobTemplateReconciler implements Reconciler<JobTemplate> {
    private final JobTemplateController controller;
    private final PrimaryEventSource<JobTemplate> events;

    public JobTemplateReconciler(JobTemplateController controller, PrimaryEventSource<JobTemplate> events) {
        this.controller = controller;
        this.events = events;
    }

    @Override
    public List<EventSource<?, JobTemplate>> prepareEventSources(EventSourceContext<JobTemplate> context) {
        events.attach(context.getPrimaryCache()::get, controller);
        return List.of(events);
    }

    @Override
    public UpdateControl<JobTemplate> reconcile(JobTemplate template, Context<JobTemplate> context) {
        events.onReconcile(template);
        return UpdateControls.rescheduleAt(controller.reconcile(template));
    }
}
