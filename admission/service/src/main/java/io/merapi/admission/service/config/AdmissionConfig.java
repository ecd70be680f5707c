package io.merapi.admission.service.config;

import io.merapi.api.Keys;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The service's merapi.* configuration properties. */
@ConfigMapping(prefix = "merapi")
public interface AdmissionConfig {
    @WithDefault(Keys.SCHEDULER_NAME)
    List<String> schedulerName();

    @WithDefault("5")
    int maxQueueDepth();

    @WithDefault("true")
    boolean enableRootQueueProtection();

    @WithDefault("true")
    boolean enableQueueAllocatedPodsCheck();

    /** The namespace of the TLS Secret, of the controller's account, and of the dry runs of pod templates. */
    @WithDefault("merapi-system")
    String namespace();

    /** The time allowed for all API calls of one review. It must stay well under the webhook's timeoutSeconds. */
    @WithDefault("5s")
    Duration reviewDeadline();

    /** If this is unset, the service issues its own certificates. */
    Optional<String> tlsCertFile();

    Optional<String> tlsKeyFile();

    /** How long a forced rotation waits for the API servers, and then for the replicas, to see each change. */
    @WithDefault("10s")
    Duration tlsRotationStep();
}
