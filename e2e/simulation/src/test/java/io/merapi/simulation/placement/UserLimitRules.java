package io.merapi.simulation.placement;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.simulation.objects.ObjectView;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The limits per user, worked out from the raw objects. It shares no code with the scheduler. */
public record UserLimitRules(Map<String, ObjectView> policies, PodPlacements placements, QueueChargeRecord charges) {
    /** Empty for work that counts under the namespace, of which the simulation has one. */
    public static String userOf(ObjectView group) {
        return group.annotation("merapi.io/user");
    }

    /** The policy whose limit the group's user would exceed if the group got that many more CPUs. */
    public Optional<ObjectView> exceeded(ObjectView group, int cpus) {
        var paths = new QueueAccessRules(policies, placements.queues(), Map.of());
        return paths.policiesFor(group.queue())
                .filter(policy -> {
                    Set<String> jobs = new HashSet<>();
                    int used = 0;
                    for (PodPlacements.PlacedPod pod : placements.placed()) {
                        var owner =
                                charges.ownerOf(pod).filter(each -> each.user().equals(userOf(group)));
                        if (owner.isPresent()
                                && !pod.queue().isEmpty()
                                && paths.policiesFor(pod.queue()).anyMatch(policy::equals)) {
                            jobs.add(owner.get().group());
                            used += pod.request().cpus();
                        }
                    }
                    JsonNode limits = policy.spec().path("perUser");
                    return (cpus > 0
                                    && used + cpus
                                            > limits.at("/capability/cpu").asInt(Integer.MAX_VALUE))
                            || (!jobs.contains(group.name())
                                    && jobs.size()
                                            >= limits.path("maxRunningJobs").asInt(Integer.MAX_VALUE));
                })
                .findFirst();
    }
}
