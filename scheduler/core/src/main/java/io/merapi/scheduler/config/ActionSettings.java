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
 */
public record ActionSettings(Reserving reserving, @Nullable Duration overrunGrace, Evicting preempt, Evicting reclaim) {
    private static final List<String> INERT = List.of(
            "predicateErrorCacheEnable",
            "enableTopologyAwarePreemption",
            "topologyAwarePreemptWorkerNum",
            "minCandidateNodesPercentage",
            "minCandidateNodesAbsolute",
            "maxCandidateNodesAbsolute");

    /** At most {@code limit} gangs have nodes reserved at once, each after waiting so long. One may keep work waiting for {@code holdFor} while no pod ends. */
    public record Reserving(int limit, Duration after, Duration holdFor) {}

    /** {@code maxDomains} is how many parts of the network are searched for a gang that must stay within one. */
    public record Evicting(boolean wholeGangs, int maxDomains) {}

    static ActionSettings read(Section file, Collection<String> actions) {
        Map<String, Section> arguments = new LinkedHashMap<>();
        for (Section entry : file.sections("configurations")) {
            String name = entry.text("name").orElse("");
            Section own = entry.section("arguments");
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
        Function<String, Section> of = name -> arguments.getOrDefault(name, file.empty());
        Section allocate = of.apply("allocate");
        Section backfill = of.apply("backfill");
        Duration grace = backfill.durationFromZero("backfill.overrunGrace").orElse(Duration.ofMinutes(1));
        var settings = new ActionSettings(
                new Reserving(
                        allocate.weight("reservation.limit").orElse(4),
                        allocate.durationFromZero("reservation.after").orElse(Duration.ofMinutes(10)),
                        allocate.duration("reservation.holdFor").orElse(Duration.ofMinutes(30))),
                backfill.flag("backfill.evictOverruns").orElse(true) ? grace : null,
                evicting(of.apply("gangpreempt"), of.apply("preempt")),
                evicting(of.apply("gangreclaim"), of.apply("reclaim")));
        for (Section each : arguments.values()) {
            each.withoutEffect(INERT);
            each.warnOfUnknownKeys();
        }
        return settings;
    }

    /** The two actions share one planner, so an argument may stand under either. */
    private static Evicting evicting(Section gang, Section plain) {
        return new Evicting(
                gang.flag("allowWholeBundle")
                        .orElse(plain.flag("allowWholeBundle").orElse(true)),
                Math.max(
                        1,
                        gang.weight("maxDomains")
                                .orElse(plain.weight("maxDomains").orElse(8))));
    }
}
