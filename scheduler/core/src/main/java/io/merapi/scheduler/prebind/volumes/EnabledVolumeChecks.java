package io.merapi.scheduler.prebind.volumes;

import io.merapi.scheduler.facts.volumes.PodVolumes;

/** Which of the volume checks the configuration has turned on. */
record EnabledVolumeChecks(boolean binding, boolean zones, boolean limits) {
    /** As in Kubernetes, the zone labels of an ephemeral volume are not looked at. */
    boolean checksZonesOf(PodVolumes.ClaimReference claim) {
        return zones && !claim.isEphemeral();
    }
}
