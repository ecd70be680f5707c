package io.merapi.controller.service.cronjob;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.merapi.api.batch.CronJob;
import io.merapi.controller.service.operator.PrimaryEventSource;
import io.merapi.controller.service.operator.UpdateControls;
import io.merapi.controller.wiring.cronjob.CronJobController;
import java.util.List;

/**
 * Reconciles one CronJob: creates the job of a run that is due, and deletes old ones. The logic is in {@link
 * CronJobController}.
 */
@ControllerConfiguration(name = "cronjobs")
public final class CronJobReconciler implements Reconciler<CronJob> {
    private final CronJobController controller;
    private final PrimaryEventSource<CronJob> events;

    public CronJobReconciler(CronJobController controller, PrimaryEventSource<CronJob> events) {
        this.controller = controller;
        this.events = events;
    }

    @Override
    public List<EventSource<?, CronJob>> prepareEventSources(EventSourceContext<CronJob> context) {
        events.attach(context.getPrimaryCache()::get, controller);
        return List.of(events);
    }

    @Override
    public UpdateControl<CronJob> reconcile(CronJob cronJob, Context<CronJob> context) {
        events.onReconcile(cronJob);
        return UpdateControls.rescheduleAt(controller.reconcile(cronJob));
    }
}
