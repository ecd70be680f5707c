package io.merapi.admission.service.cluster;

import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** Watches the PriorityClasses for their names, and for the default one, which every QueuePolicy allows. */
@Singleton
public final class PriorityClassCache {
    /** The values of the classes with globalDefault. A race can leave several, and then the lowest counts. */
    private final Map<String, Integer> defaults = new ConcurrentSkipListMap<>();

    private final Set<String> names = ConcurrentHashMap.newKeySet();
    private final Watch<PriorityClass> watch;

    PriorityClassCache(ApiServerClient server) {
        this.watch =
                Watch.start(server, PriorityClass.class, WatchListener.of(this::changed, ref -> deleted(ref.name())));
    }

    private void deleted(String name) {
        names.remove(name);
        defaults.remove(name);
    }

    private void changed(PriorityClass priorityClass) {
        names.add(priorityClass.getMetadata().getName());
        defaults.compute(
                priorityClass.getMetadata().getName(),
                (_, _) -> Boolean.TRUE.equals(priorityClass.getGlobalDefault()) ? priorityClass.getValue() : null);
    }

    public boolean synced() {
        return watch.synced();
    }

    Set<String> names() {
        return Set.copyOf(names);
    }

    /** Empty if there is none. */
    String defaultName() {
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
