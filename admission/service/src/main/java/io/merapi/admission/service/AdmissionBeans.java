package io.merapi.admission.service;

import io.fabric8.kubernetes.client.Config;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.service.certificates.CertificateSource;
import io.merapi.admission.service.certificates.FileCertificateSource;
import io.merapi.admission.service.certificates.ReloadableKeyStore;
import io.merapi.admission.service.certificates.SelfSignedCertificateSource;
import io.merapi.admission.service.certificates.TlsObjectsClient;
import io.merapi.admission.service.config.AdmissionConfig;
import io.merapi.client.runtime.FatalErrorHandler;
import io.merapi.client.transport.ApiServerClient;
import io.quarkus.runtime.Startup;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Disposes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.util.Optional;

/** CDI producers for the objects that do not depend on Quarkus. */
@Singleton
final class AdmissionBeans {
    @Startup
    @Produces
    @Singleton
    AdmissionSettings settings(AdmissionConfig config) {
        return new AdmissionSettings(
                config.schedulerName(),
                config.maxQueueDepth(),
                config.enableRootQueueProtection(),
                config.enableQueueAllocatedPodsCheck(),
                config.namespace());
    }

    @Produces
    @Singleton
    ApiServerClient apiServer(Vertx vertx) {
        return new ApiServerClient(vertx, Config.autoConfigure(null), "merapi-admission");
    }

    @Produces
    @Singleton
    CertificateSource certificateSource(
            AdmissionConfig config, Vertx vertx, ApiServerClient server, ReloadableKeyStore keyStore) {
        Optional<Path> certificate = config.tlsCertFile().map(Path::of);
        Optional<Path> key = config.tlsKeyFile().map(Path::of);
        if (certificate.isPresent() && key.isPresent()) {
            return new FileCertificateSource(vertx, keyStore, certificate.get(), key.get());
        }
        if (certificate.isPresent() || key.isPresent()) {
            throw new IllegalArgumentException("set both MERAPI_TLS_CERT_FILE and MERAPI_TLS_KEY_FILE, or neither");
        }
        return new SelfSignedCertificateSource(
                new TlsObjectsClient(server, config.namespace()), keyStore, config.tlsRotationStep());
    }

    void close(@Disposes CertificateSource source) {
        source.close();
    }

    void close(@Disposes ApiServerClient server) {
        server.close();
    }

    void start(@Observes StartupEvent event) {
        FatalErrorHandler.install();
    }
}
