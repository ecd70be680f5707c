package io.merapi.admission.service.config;

import io.merapi.api.Keys;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The merapi.* properties. */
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

    /** Where the dry runs of pod templates are made, and the certificates kept. */
    @WithDefault("merapi-system")
    String namespace();

    /** For all calls that one review makes. It must stay well under the webhook's own timeout. */
    @WithDefault("5s")
    Duration reviewDeadline();

    /** Without it the service makes its own certificates. */
    Optional<String> tlsCertFile();

    Optional<String> tlsKeyFile();

    /** How long a forced rotation gives the API servers, and then the replicas, to catch up. */
    @WithDefault("10s")
    Duration tlsRotationStep();
}
