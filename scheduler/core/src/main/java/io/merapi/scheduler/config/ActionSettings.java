package io.merapi.scheduler.config;

import io.merapi.api.Names;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of the actions.
 *
 * @param overrunGrace how long a backfilled job may outlast its estimate before it may be evicted; null if it never is
 * @param reclaimWait how long a gang waits before a reclaim that would idle more than it gives
 */
public record ActionSettings(
        ReservationSettings reservation,
        @Nullable Duration overrunGrace,
        EvictionSettings preempt,
        EvictionSettings reclaim,
        Duration reclaimWait) {
    private static final String RECLAIM_WAIT = "reclaim.waitBeforeIdling";
    private static final List<String> IGNORED_ARGUMENTS = List.of(
            "predicateErrorCacheEnable",
            "enableTopologyAwarePreemption",
            "topologyAwarePreemptWorkerNum",
            "minCandidateNodesPercentage",
            "minCandidateNodesAbsolute",
            "maxCandidateNodesAbsolute");

    /**
     * The arguments of reservations.
     *
     * @param limit how many gangs may have nodes reserved at once
     * @param after how long a gang waits before nodes are reserved for it
     * @param holdFor how long a reservation may keep other work waiting while no pod ends
     */
    public record ReservationSettings(int limit, Duration after, Duration holdFor) {}

    /**
     * The arguments of preempt or of reclaim.
     *
     * @param wholeGangs whether a whole gang may be a victim, as well as pods above its minimum
     * @param maxDomains how many topology domains are searched for a gang that must stay within one
     */
    public record EvictionSettings(boolean wholeGangs, int maxDomains) {}

    static ActionSettings read(ConfigSection file, Collection<String> actions) {
        Map<String, ConfigSection> arguments = new LinkedHashMap<>();
        for (ConfigSection entry : file.sections("configurations")) {
            String name = entry.text("name").orElse("");
            ConfigSection own = entry.section("arguments");
            if (!actions.contains(name)) {
                entry.warn(
                        "name",
                        "the arguments of unknown action \"" + name + "\" are skipped"
                                + Names.didYouMean(name, actions));
            } else if (arguments.putIfAbsent(name, own) != null) {
                entry.warn("name", "action " + name + " is configured twice; the first counts");
            }
            entry.warnOfUnknownKeys();
        }
        Function<String, ConfigSection> of = name -> arguments.getOrDefault(name, file.empty());
        ConfigSection allocate = of.apply("allocate");
        ConfigSection backfill = of.apply("backfill");
        Duration grace = backfill.nonNegativeDuration("backfill.overrunGrace").orElse(Duration.ofMinutes(1));
        var settings = new ActionSettings(
                new ReservationSettings(
                        allocate.nonNegativeInt("reservation.limit").orElse(4),
                        allocate.nonNegativeDuration("reservation.after").orElse(Duration.ofMinutes(10)),
                        allocate.positiveDuration("reservation.holdFor").orElse(Duration.ofMinutes(30))),
                backfill.flag("backfill.evictOverruns").orElse(true) ? grace : null,
                evictionSettings(of.apply("gangpreempt"), of.apply("preempt")),
                evictionSettings(of.apply("gangreclaim"), of.apply("reclaim")),
                of.apply("gangreclaim")
                        .nonNegativeDuration(RECLAIM_WAIT)
                        .orElse(of.apply("reclaim")
                                .nonNegativeDuration(RECLAIM_WAIT)
                                .orElse(Duration.ofMinutes(30))));
        for (ConfigSection each : arguments.values()) {
            each.warnIfPresent(IGNORED_ARGUMENTS);
            each.warnOfUnknownKeys();
        }
        return settings;
    }

    /**
     * An action and its gang variant, such as preempt and gangpreempt, are one implementation, so an argument may be
     * given under either.
     */
    private static EvictionSettings evictionSettings(ConfigSection gang, ConfigSection plain) {
        return new EvictionSettings(
                gang.flag("allowWholeBundle")
                        .orElse(plain.flag("allowWholeBundle").orElse(true)),
                Math.max(
                        1,
                        gang.nonNegativeInt("maxDomains")
                                .orElse(plain.nonNegativeInt("maxDomains").orElse(8))));
    }
}
