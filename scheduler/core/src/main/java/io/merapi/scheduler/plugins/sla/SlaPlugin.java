package io.merapi.scheduler.plugins.sla;

import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The job whose agreed wait ends first goes first, and those without one last. */
public record SlaPlugin(PluginSettings.Sla settings) implements JobOrderPlugin {
    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return deadline(a).compareTo(deadline(b));
    }

    public @Nullable Duration starvationThreshold(TimingAndEvictionAnnotations timingAndEvictionAnnotations) {
        return timingAndEvictionAnnotations.slaWaitingTime() != null
                ? timingAndEvictionAnnotations.slaWaitingTime()
                : settings.waitingTime();
    }

    private Instant deadline(JobOrderKey job) {
        Duration patience = starvationThreshold(job.hints());
        return patience == null ? Instant.MAX : job.created().plus(patience);
    }
}
