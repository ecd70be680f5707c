package io.merapi.scheduler.facts;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.workload.OwnerChain;
import io.merapi.api.workload.WorkloadRef;
import java.util.Map;

/**
 * The workload that a PodGroup belongs to.
 *
 * @param surges whether it is a Deployment that has created this group's pods in addition to its old ones
 * @param createsPodsInOrder whether it is a StatefulSet that creates a pod only when the one before is ready
 */
public record GangOwner(WorkloadRef workload, boolean surges, boolean createsPodsInOrder) {
    static GangOwner of(ObjectMeta group) {
        Map<String, String> annotations = WireValues.mapOrEmpty(group.getAnnotations());
        return new GangOwner(
                OwnerChain.workloadOf(group),
                annotations.containsKey(Keys.SURGE_ABOVE),
                annotations.containsKey(Keys.ORDERED_READY));
    }
}
