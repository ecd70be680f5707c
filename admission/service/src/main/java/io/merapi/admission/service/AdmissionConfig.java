package io.merapi.admission.service;

import io.merapi.api.Keys;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.time.Duration;
import java.util.List;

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

    /** Where the dry runs of pod templates are made. */
    @WithDefault("merapi-system")
    String namespace();

    /** For all calls that one review makes. It must stay well under the webhook's own timeout. */
    @WithDefault("5s")
    Duration reviewDeadline();
}
