package io.merapi.scheduler.plugins.tdm;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The arguments of the tdm plugin.
 *
 * @param zones when each revocable zone is open
 * @param evictPeriod the time between batches of evictions from a zone that has closed
 */
public record TdmSettings(Map<String, DailyWindow> zones, Duration evictPeriod, ZoneId timeZone)
        implements PluginFactory {
    private static final String ZONE_PREFIX = "tdm.revocable-zone.";
    private static final Pattern WINDOW =
            Pattern.compile("([01]?\\d|2[0-3]):([0-5]\\d)\\s*-\\s*([01]?\\d|2[0-3]):([0-5]\\d)");

    /** The time of day when a zone is open. If {@code to} is not after {@code from}, it is on the next day. */
    public record DailyWindow(LocalTime from, LocalTime to) {}

    static TdmSettings parse(ConfigSection arguments) {
        var zones = new TreeMap<String, DailyWindow>();
        for (String key : arguments.keys()) {
            if (key.startsWith(ZONE_PREFIX)) {
                arguments
                        .argument(key, "a window such as 22:00-06:00", TdmSettings::parseWindow)
                        .ifPresent(window -> zones.put(key.substring(ZONE_PREFIX.length()), window));
            }
        }
        return new TdmSettings(
                zones,
                arguments.positiveDuration("tdm.evict.period").orElse(Duration.ofMinutes(1)),
                arguments
                        .argument(
                                "tdm.timezone",
                                "a time zone such as Asia/Jakarta",
                                text -> Optional.of(text)
                                        .filter(ZoneId.getAvailableZoneIds()::contains)
                                        .map(ZoneId::of))
                        .orElse(ZoneOffset.UTC));
    }

    private static Optional<DailyWindow> parseWindow(String text) {
        return Optional.of(WINDOW.matcher(text))
                .filter(Matcher::matches)
                .map(times -> new DailyWindow(
                        LocalTime.of(Integer.parseInt(times.group(1)), Integer.parseInt(times.group(2))),
                        LocalTime.of(Integer.parseInt(times.group(3)), Integer.parseInt(times.group(4)))));
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new TdmPlugin(this, cache));
    }
}
