package io.merapi.api.scheduling;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.Keys;
import io.merapi.api.Owners;
import io.merapi.api.Times;
import io.merapi.api.VolcanoResource;
import io.merapi.api.WireValues;
import java.time.Instant;

/** The unit of scheduling. It has no status subresource: clients write status through the object itself. */
@Group("scheduling.volcano.sh")
@Version("v1beta1")
@ShortNames({"pg", "podgroup-v1beta1"})
public final class PodGroup extends VolcanoResource<PodGroupSpec, PodGroupStatus> implements Namespaced {
    /**
     * The time from which the group's age counts. Only a vcjob's group can be older than its creation: other groups get
     * their annotations from objects that users write.
     */
    public Instant queuedAt() {
        Instant created = WireValues.timeOrEpoch(getMetadata().getCreationTimestamp());
        Instant inherited = Times.parse(
                WireValues.mapOrEmpty(getMetadata().getAnnotations()).get(Keys.QUEUED_AT));
        return inherited != null
                        && inherited.isBefore(created)
                        && Owners.jobOf(getMetadata()).isPresent()
                ? inherited
                : created;
    }
}
