package io.merapi.admission.service;

import io.merapi.admission.service.certificates.CertificateSource;
import io.merapi.admission.service.cluster.NamespaceDefaultQueueCache;
import io.merapi.admission.service.cluster.NodeInventoryCache;
import io.merapi.admission.service.cluster.QueueSnapshotCache;
import io.merapi.admission.service.http.WebhookWarmUp;
import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** Ready once answers are trusted, and come from memory, quickly. Created at start, which starts the watches. */
@Readiness
@Startup
@Singleton
final class ReadinessCheck implements HealthCheck {
    private final QueueSnapshotCache queueSnapshotCache;
    private final NamespaceDefaultQueueCache namespaceDefaultQueueCache;
    private final CertificateSource certificate;
    private final WebhookWarmUp webhookWarmUp;
    private final NodeInventoryCache nodes;

    ReadinessCheck(
            QueueSnapshotCache queueSnapshotCache,
            NamespaceDefaultQueueCache namespaceDefaultQueueCache,
            CertificateSource certificate,
            WebhookWarmUp webhookWarmUp,
            NodeInventoryCache nodes) {
        this.nodes = nodes;
        this.certificate = certificate;
        this.queueSnapshotCache = queueSnapshotCache;
        this.namespaceDefaultQueueCache = namespaceDefaultQueueCache;
        this.webhookWarmUp = webhookWarmUp;
    }

    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.named("admission")
                .withData("queuesSynced", queueSnapshotCache.synced())
                .withData("namespacesSynced", namespaceDefaultQueueCache.synced())
                .withData("hardwareSynced", nodes.synced())
                .withData("certificate", certificate.ready())
                .withData("warm", webhookWarmUp.done())
                .status(queueSnapshotCache.synced()
                        && namespaceDefaultQueueCache.synced()
                        && nodes.synced()
                        && certificate.ready()
                        && webhookWarmUp.done())
                .build();
    }
}
