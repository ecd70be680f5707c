package io.merapi.scheduler.plugins.sla;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.StarvationPlugin;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Orders gangs by when their {@code sla-waiting-time} runs out, those without one last. After that time, nodes are
 * reserved for a gang.
 */
public record SlaPlugin(SlaSettings settings) implements JobOrderPlugin, StarvationPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION = PluginDefinition.of("sla", SlaSettings::parse);

    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return deadline(a).compareTo(deadline(b));
    }

    @Override
    public @Nullable Duration starvationThreshold(TimingAndEvictionAnnotations annotations) {
        return annotations.slaWaitingTime() != null ? annotations.slaWaitingTime() : settings.waitingTime();
    }

    private Instant deadline(JobOrderKey job) {
        Duration waitingTime = starvationThreshold(job.hints());
        return waitingTime == null ? Instant.MAX : job.created().plus(waitingTime);
    }
}
