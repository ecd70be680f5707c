package io.merapi.scheduler.plugins.tdm;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.JobOrderPlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.framework.PreemptionPlugin;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Time-division multiplexing: the nodes of a revocable zone are open for a window of each day, and only to pods that
 * accept eviction when it closes.
 */
public final class TdmPlugin implements PerNodeFilterPlugin, PerNodeScorePlugin, JobOrderPlugin, PreemptionPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("tdm", TdmSettings::parse, PluginDefinition.Trait.NEEDS_SHUFFLE);

    private final TdmSettings settings;
    private final ClusterCache cache;
    private Set<String> lastOpenZones = Set.of();

    TdmPlugin(TdmSettings settings, ClusterCache cache) {
        this.settings = settings;
        this.cache = cache;
    }

    public TdmSettings settings() {
        return settings;
    }

    @Override
    public PodScope scope() {
        return PodScope.EVERY_POD;
    }

    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of(ClusterEvent.REVOCABLE_ZONE_CHANGED);
    }

    @Override
    public void recordTimedEvents(Consumer<ClusterEvent> recorder) {
        Set<String> open = openZones();
        if (!open.equals(lastOpenZones)) {
            lastOpenZones = open;
            recorder.accept(ClusterEvent.REVOCABLE_ZONE_CHANGED);
        }
    }

    @Override
    public PreemptionCriterion preemptionCriterion() {
        return PreemptionCriterion.MARKED_PREEMPTABLE;
    }

    @Override
    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Boolean.compare(a.hints().revocable(), b.hints().revocable());
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        Set<String> open = openZones();
        checks.addFilter(node -> {
            String zone = zoneOf(node);
            if (zone.isEmpty()) {
                return null;
            }
            if (!pod.constraints().pluginAnnotations().revocable()) {
                return "are in a revocable zone, and it has no " + Keys.REVOCABLE_ZONE;
            }
            return open.contains(zone) ? null : "are in a revocable zone that is closed at this time of day";
        });
    }

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        if (pod.constraints().pluginAnnotations().revocable()) {
            checks.addScore(
                    1, PerNodeChecks.Normalization.NONE, node -> zoneOf(node).isEmpty() ? 0 : 100);
        }
    }

    /** Empty for a node in no zone. */
    public static String zoneOf(NodeInfo node) {
        return requireNonNullElse(node.label(Keys.REVOCABLE_ZONE), "");
    }

    public Set<String> openZones() {
        LocalTime now = cache.now().atZone(settings.timeZone()).toLocalTime();
        return settings.zones().entrySet().stream()
                .filter(zone -> {
                    boolean begun = !now.isBefore(zone.getValue().from());
                    boolean ended = !now.isBefore(zone.getValue().to());
                    return zone.getValue().from().isBefore(zone.getValue().to()) ? begun && !ended : begun || !ended;
                })
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** When a zone next opens or closes. */
    public Optional<Instant> nextChange() {
        ZonedDateTime now = cache.now().atZone(settings.timeZone());
        return settings.zones().values().stream()
                .flatMap(window -> Stream.of(window.from(), window.to()))
                .flatMap(time -> Stream.of(now.with(time), now.plusDays(1).with(time)))
                .filter(time -> time.isAfter(now))
                .map(ZonedDateTime::toInstant)
                .min(Comparator.naturalOrder());
    }
}
