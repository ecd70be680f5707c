package io.merapi.scheduler.framework;

/** Rules nodes out for a pod by what is on them, or by the time. Every filter must pass. */
public interface DynamicFilterPlugin {
    void addFilters(PodContext pod, PerNodeChecks checks);
}
