package io.merapi.scheduler.prebind.volumes;

import io.merapi.scheduler.facts.volumes.PodVolumes;

/** Which of the rules that a configuration can turn off are on. */
record EnabledVolumeChecks(boolean binding, boolean zones, boolean limits) {
    /** As in Kubernetes, the zone labels of an ephemeral volume are not looked at. */
    boolean checksZonesOf(PodVolumes.ClaimReference claim) {
        return zones && !claim.isEphemeral();
    }
}
