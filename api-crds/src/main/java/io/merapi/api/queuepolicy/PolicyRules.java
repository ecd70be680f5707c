package io.merapi.api.queuepolicy;

import io.merapi.api.labels.Selector;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One QueuePolicy, parsed. A field that the policy does not set, or that cannot be read, is null.
 *
 * @param name the name of the policy, which is also that of its queue
 * @param withinShareSince since when it has had nonPreemptable: WithinShare, or null if it does not have that
 * @param faults what cannot be read. A policy with a fault lets no job start, since its rules are not known.
 */
public record PolicyRules(
        String name,
        Instant created,
        @Nullable Selector namespaces,
        @Nullable List<String> priorityClasses,
        @Nullable UserLimits perUser,
        RunTimeRules runTime,
        @Nullable Instant withinShareSince,
        List<Fault> faults) {

    /**
     * The limits on each user in the queue named {@code policy} and the queues below it.
     *
     * @param capability amounts as in {@link io.merapi.api.resources.Quantities}, in order of resource name
     */
    public record UserLimits(String policy, @Nullable Integer maxRunningJobs, Map<String, Long> capability) {}

    public record RunTimeRules(
            @Nullable Duration defaultLimit,
            @Nullable Duration max,
            @Nullable Duration protectedFor,
            @Nullable Duration warnBefore,
            @Nullable Boolean includeServices) {
        public static final RunTimeRules UNSET = new RunTimeRules(null, null, null, null, null);
    }

    /** A field, by its path from the object, and what is wrong with it. */
    public record Fault(String path, String message) {
        @Override
        public String toString() {
            return path + ": " + message;
        }
    }

    /** Never throws: whatever is wrong is among the {@link #faults}. */
    public static PolicyRules of(QueuePolicy policy) {
        return new PolicyParser().parse(policy);
    }

    /** Stands for a policy that exists, but of which nothing is known. */
    public static PolicyRules unreadable(String name, String cause) {
        return new PolicyRules(
                name, Instant.EPOCH, null, null, null, RunTimeRules.UNSET, null, List.of(new Fault("spec", cause)));
    }

    /** Whether it has a namespaceSelector, and that matches the labels. */
    public boolean selects(Map<String, String> namespaceLabels) {
        return namespaces != null && namespaces.matches(namespaceLabels);
    }

    /** The policy as messages name it. */
    public String title() {
        return title(name);
    }

    public static String title(String name) {
        return "QueuePolicy \"" + name + "\"";
    }
}
