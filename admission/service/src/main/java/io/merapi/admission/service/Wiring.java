package io.merapi.admission.service;

import io.fabric8.kubernetes.client.Config;
import io.merapi.admission.core.Settings;
import io.merapi.client.ApiServer;
import io.quarkus.runtime.Startup;
import io.vertx.core.Vertx;
import jakarta.enterprise.inject.Disposes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/** Makes the objects that know nothing of Quarkus. */
@Singleton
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
