package io.merapi.cli.state;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Keys;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A cluster at one time, and how its scheduler is set up. */
public final class Snapshot {
    public record Setup(List<String> schedulerNames, String conf) {
        public static final Setup BUILT_IN = new Setup(List.of(Keys.SCHEDULER_NAME), SchedulerConfig.BUILT_IN);
    }

    private final Instant time;
    private final Setup setup;
    private final Set<String> schedulerNames;
    private final Map<Class<? extends HasMetadata>, Map<String, Item>> byKind = new LinkedHashMap<>();

    /** Of two items with one key, the later counts. */
    public Snapshot(Instant time, Setup setup, Collection<Item> items) {
        this.time = time;
        this.setup = setup;
        this.schedulerNames = Set.copyOf(setup.schedulerNames());
        Kinds.ALL.forEach(kind -> byKind.put(kind, new LinkedHashMap<>()));
        items.forEach(item -> of(item.kind()).put(item.key(), item));
    }

    public Instant time() {
        return time;
    }

    public Setup setup() {
        return setup;
    }

    public Collection<Item> all(Class<? extends HasMetadata> kind) {
        return Collections.unmodifiableCollection(of(kind).values());
    }

    public List<Item> all() {
        return byKind.values().stream()
                .flatMap(items -> items.values().stream())
                .toList();
    }

    public Optional<Item> find(Class<? extends HasMetadata> kind, String key) {
        return Optional.ofNullable(of(kind).get(key));
    }

    private Map<String, Item> of(Class<? extends HasMetadata> kind) {
        return requireNonNull(byKind.get(kind));
    }

    public Optional<Change> fact(Item item) {
        return item.fact(schedulerNames);
    }

    public <F> Stream<F> facts(Class<? extends HasMetadata> kind, Class<F> type) {
        return all(kind).stream()
                .flatMap(item -> fact(item).stream())
                .filter(type::isInstance)
                .map(type::cast);
    }

    /** What a scheduler that starts is told. */
    public List<Change> changes() {
        return Stream.concat(
                        Stream.of(new Change.Configured(SchedulerConfig.parse(setup.conf()))),
                        all().stream().flatMap(item -> fact(item).stream()))
                .toList();
    }
}
