package io.merapi.controller.service.hypernode;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.merapi.api.topology.HyperNode;
import io.merapi.controller.service.operator.PrimaryEventSource;
import io.merapi.controller.service.operator.UpdateControls;
import io.merapi.controller.wiring.hypernode.HyperNodeController;
import java.util.List;

/** Reconciles one HyperNode: updates its members and its node count. The logic is in {@link HyperNodeController}. */
@ControllerConfiguration(name = "hypernodes")
public final class HyperNodeReconciler implements Reconciler<HyperNode> {
    private final HyperNodeController controller;
    private final PrimaryEventSource<HyperNode> events;

    public HyperNodeReconciler(HyperNodeController controller, PrimaryEventSource<HyperNode> events) {
        this.controller = controller;
        this.events = events;
    }

    @Override
    public List<EventSource<?, HyperNode>> prepareEventSources(EventSourceContext<HyperNode> context) {
        events.attach(context.getPrimaryCache()::get, controller);
        return List.of(events);
    }

    @Override
    public UpdateControl<HyperNode> reconcile(HyperNode hyperNode, Context<HyperNode> context) {
        events.onReconcile(hyperNode);
        return UpdateControls.rescheduleAt(controller.reconcile(hyperNode));
    }
}
