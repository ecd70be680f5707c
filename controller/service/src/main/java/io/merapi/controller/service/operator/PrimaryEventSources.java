package io.merapi.controller.service.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import java.util.HashMap;
import java.util.Map;

/** The {@link PrimaryEventSource} of each reconciled kind. Only the thread that builds the service may add one. */
public final class PrimaryEventSources implements PrimaryCache.Factory {
    private final Map<Class<?>, PrimaryEventSource<?>> byKind = new HashMap<>();

    @Override
    @SuppressWarnings("unchecked")
    public <P extends HasMetadata> PrimaryEventSource<P> of(Class<P> kind) {
        return (PrimaryEventSource<P>) byKind.computeIfAbsent(kind, _ -> new PrimaryEventSource<>());
    }

    /** If the watch is of a reconciled kind, returns it with that kind's {@link InformerWatchdog} listening too. */
    public <T> WatchSpec<T> withWatchdog(WatchSpec<T> watch) {
        PrimaryEventSource<?> source = byKind.get(watch.kind());
        return source == null ? watch : watch.withListener(source.watchdog().observe(watch.listener()));
    }

    /** A watch only for the watchdog, for a kind that the wiring does not watch itself. */
    public WatchSpec<?> watchdogWatch(Class<? extends HasMetadata> kind) {
        return withWatchdog(WatchSpec.metadata(kind, WatchListener.of(_ -> {}, _ -> {})));
    }
}
