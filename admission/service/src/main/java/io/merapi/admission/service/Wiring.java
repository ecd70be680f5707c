package io.merapi.admission.service;

import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.client.Config;
import io.merapi.admission.core.Settings;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueSpec;
import io.merapi.api.scheduling.QueueStatus;
import io.merapi.client.ApiServer;
import io.quarkus.runtime.Startup;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.vertx.core.Vertx;
import jakarta.enterprise.inject.Disposes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/** Makes the objects that know nothing of Quarkus, and names the types that Jackson reflects on in a native image. */
@Singleton
@RegisterForReflection(
        targets = {
            Job.class,
            JobSpec.class,
            PodGroupSpec.class,
            Queue.class,
            QueueSpec.class,
            QueueStatus.class,
            Namespace.class,
            PodTemplate.class
        },
        registerFullHierarchy = true)
final class Wiring {
    @Startup
    @Produces
    @Singleton
    Settings settings(AdmissionConfig config) {
        return new Settings(
                config.schedulerName(),
                config.maxQueueDepth(),
                config.enableRootQueueProtection(),
                config.enableQueueAllocatedPodsCheck());
    }

    @Produces
    @Singleton
    ApiServer apiServer(Vertx vertx) {
        return new ApiServer(vertx, Config.autoConfigure(null), "merapi-admission");
    }

    void close(@Disposes ApiServer server) {
        server.close();
    }
}
