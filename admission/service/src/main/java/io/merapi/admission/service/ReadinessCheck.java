package io.merapi.admission.service;

import io.merapi.admission.service.certificates.CertificateSource;
import io.merapi.admission.service.cluster.NamespaceCache;
import io.merapi.admission.service.cluster.NodeInventoryCache;
import io.merapi.admission.service.cluster.PriorityClassCache;
import io.merapi.admission.service.cluster.QueueSnapshotCache;
import io.merapi.admission.service.http.WebhookWarmUp;
import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/**
 * Reports ready once the caches are synced, the certificate is trusted and the warm-up is done. Creating it at startup
 * starts the watches.
 */
@Readiness
@Startup
@Singleton
final class ReadinessCheck implements HealthCheck {
    private final QueueSnapshotCache queues;
    private final NamespaceCache namespaces;
    private final CertificateSource certificate;
    private final WebhookWarmUp warmUp;
    private final NodeInventoryCache nodes;
    private final PriorityClassCache priorityClasses;

    ReadinessCheck(
            QueueSnapshotCache queues,
            NamespaceCache namespaces,
            CertificateSource certificate,
            WebhookWarmUp warmUp,
            NodeInventoryCache nodes,
            PriorityClassCache priorityClasses) {
        this.priorityClasses = priorityClasses;
        this.nodes = nodes;
        this.certificate = certificate;
        this.queues = queues;
        this.namespaces = namespaces;
        this.warmUp = warmUp;
    }

    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.named("admission")
                .withData("queuesSynced", queues.synced())
                .withData("namespacesSynced", namespaces.synced())
                .withData("hardwareSynced", nodes.synced())
                .withData("priorityClassesSynced", priorityClasses.synced())
                .withData("certificate", certificate.ready())
                .withData("warm", warmUp.done())
                .status(queues.synced()
                        && namespaces.synced()
                        && nodes.synced()
                        && priorityClasses.synced()
                        && certificate.ready()
                        && warmUp.done())
                .build();
    }
}
