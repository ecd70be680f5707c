package io.merapi.admission.service;

import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** Ready once answers can come from memory, and quickly. Created at start, which starts the watches. */
@Readiness
@Startup
@Singleton
final class ReadinessCheck implements HealthCheck {
    private final Queues queues;
    private final Namespaces namespaces;
    private final WarmUp warmUp;

    ReadinessCheck(Queues queues, Namespaces namespaces, WarmUp warmUp) {
        this.queues = queues;
        this.namespaces = namespaces;
        this.warmUp = warmUp;
    }

    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.named("admission")
                .withData("queuesSynced", queues.synced())
                .withData("namespacesSynced", namespaces.synced())
                .withData("warm", warmUp.done())
                .status(queues.synced() && namespaces.synced() && warmUp.done())
                .build();
    }
}
