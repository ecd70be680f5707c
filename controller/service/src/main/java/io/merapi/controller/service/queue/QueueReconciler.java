package io.merapi.controller.service.queue;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.merapi.api.scheduling.Queue;
import io.merapi.controller.service.operator.PrimaryEventSource;
import io.merapi.controller.service.operator.UpdateControls;
import io.merapi.controller.wiring.queue.QueueController;
import java.util.List;

/**
 * Reconciles one Queue: sets its parent and state, executes its Commands and updates its counters. The logic is in
 * {@link QueueController}.
 */
@ControllerConfiguration(name = "queues")
public final class QueueReconciler implements Reconciler<Queue> {
    private final QueueController controller;
    private final PrimaryEventSource<Queue> events;

    public QueueReconciler(QueueController controller, PrimaryEventSource<Queue> events) {
        this.controller = controller;
        this.events = events;
    }

    @Override
    public List<EventSource<?, Queue>> prepareEventSources(EventSourceContext<Queue> context) {
        events.attach(context.getPrimaryCache()::get, controller);
        return List.of(events);
    }

    @Override
    public UpdateControl<Queue> reconcile(Queue queue, Context<Queue> context) {
        events.onReconcile(queue);
        return UpdateControls.rescheduleAt(controller.reconcile(queue));
    }
}
