package io.merapi.controller.service.operator;

import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.merapi.api.VolcanoResource;
import io.merapi.controller.wiring.runtime.ResourceController;
import java.time.Duration;

/** A reconciler, with the controller that it calls and the event source that connects the two. */
public record ReconcilerRegistration<P extends VolcanoResource<?, ?>>(
        Reconciler<P> reconciler, ResourceController<P> controller, PrimaryEventSource<P> events) {
    private static final long LIST_PAGE_SIZE = 500;

    /**
     * Each setting overrides a deliberate default of the SDK's ControllerConfiguration, so there is no upstream fix to
     * wait for.
     */
    void registerWith(Operator operator) {
        operator.register(
                reconciler,
                configuration -> configuration
                        // By default a change of the status or of an annotation triggers nothing, and we wait to see
                        // our own status writes.
                        .withGenerationAware(false)
                        // Without a limit, fabric8's Reflector asks for resourceVersion 0, and a new leader could start
                        // from a stale list.
                        .withInformerListLimit(LIST_PAGE_SIZE)
                        // The default is 10 hours.
                        .withReconciliationMaxInterval(Duration.ofMinutes(10))
                        // By default the SDK gives up after five retries.
                        .withRetry(new GenericRetry()
                                .setInitialInterval(200)
                                .setIntervalMultiplier(2)
                                .setMaxInterval(30_000)
                                .withoutMaxAttempts()));
    }
}
