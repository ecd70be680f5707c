package io.merapi.admission.service.cluster;

import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** Watches the PriorityClasses for the default one, which every QueuePolicy allows. */
@Singleton
public final class DefaultPriorityClassCache {
    /** The values of the classes with globalDefault. A race can leave several, and then the lowest counts. */
    private final Map<String, Integer> defaults = new ConcurrentSkipListMap<>();

    private final Watch<PriorityClass> watch;

    DefaultPriorityClassCache(ApiServerClient server) {
        this.watch = Watch.start(
                server, PriorityClass.class, WatchListener.of(this::changed, ref -> defaults.remove(ref.name())));
    }

    private void changed(PriorityClass priorityClass) {
        defaults.compute(
                priorityClass.getMetadata().getName(),
                (_, _) -> Boolean.TRUE.equals(priorityClass.getGlobalDefault()) ? priorityClass.getValue() : null);
    }

    public boolean synced() {
        return watch.synced();
    }

    /** Empty if there is none. */
    String name() {
        return defaults.entrySet().stream()
                .min(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
    }

    @PreDestroy
    void close() {
        watch.close();
    }
}
