package io.merapi.api.pod;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Why Merapi's scheduler evicts a pod. It is the message of the pod's DisruptionTarget condition, which is all that the
 * job controller, and a scheduler that has restarted, learn of the eviction.
 *
 * @param text for example "preempted by vcjob/urgent in ml, which has a higher priority"
 */
public record EvictionMessage(String text) {
    /** Tells our conditions from kube-scheduler's, which have the same reason. */
    private static final String PREFIX = "merapi: ";

    private static final Pattern PREEMPTOR = Pattern.compile(
            "(?:preempted by|reclaimed for|evicted for) ([a-z][a-z0-9.-]*/[^\\s,:]+(?: in [a-z0-9-]+)?)");

    /** Empty unless Merapi's scheduler has marked the pod for eviction. */
    public static Optional<EvictionMessage> of(PartialPod pod) {
        for (PartialPodStatus.PartialCondition condition : pod.status().conditions()) {
            if ("DisruptionTarget".equals(condition.type())
                    && "True".equals(condition.status())
                    && condition.message().startsWith(PREFIX)) {
                return Optional.of(new EvictionMessage(condition.message().substring(PREFIX.length())));
            }
        }
        return Optional.empty();
    }

    /** How a message names a preemptor: as KIND/NAME, and with its namespace unless that is the victim's. */
    public static String nameOfPreemptor(String workload, String namespace, String victimNamespace) {
        return namespace.equals(victimNamespace) ? workload : workload + " in " + namespace;
    }

    /** The job that gets the pod's capacity, as {@link #nameOfPreemptor} names it. Empty if there is none. */
    public String preemptor() {
        Matcher named = PREEMPTOR.matcher(text);
        return named.lookingAt() ? named.group(1) : "";
    }

    public String conditionMessage() {
        return PREFIX + text;
    }
}
