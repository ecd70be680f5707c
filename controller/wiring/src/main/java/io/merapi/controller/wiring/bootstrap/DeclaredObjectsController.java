package io.merapi.controller.wiring.bootstrap;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.core.bootstrap.DeclaredObject;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Watches the controller's ConfigMap, and passes each of its lists to a {@link DeclaredObjectApplier}. */
public final class DeclaredObjectsController {
    private final ObjectRef configMap;
    private final Consumer<WatchSpec<?>> startWatch;
    private final List<DeclaredObjectApplier> appliers;

    public DeclaredObjectsController(
            ObjectRef configMap, Consumer<WatchSpec<?>> startWatch, WriteSender writes, ControllerClock tasks) {
        this.configMap = configMap;
        this.startWatch = startWatch;
        this.appliers = Arrays.stream(DeclaredObject.DeclaredKind.values())
                .map(kind -> new DeclaredObjectApplier(kind, configMap, startWatch, writes, tasks))
                .toList();
    }

    /** To be called once this replica leads. */
    public void start() {
        WatchListener<ConfigMap> listener = WatchListener.of(
                map -> configMapChanged(ObjectRef.of(map.getMetadata()), WireValues.mapOrEmpty(map.getData())),
                ref -> configMapChanged(ref, Map.of()));
        startWatch.accept(WatchSpec.of(ConfigMap.class, listener).named(configMap.namespace(), configMap.name()));
    }

    private void configMapChanged(ObjectRef ref, Map<String, String> files) {
        appliers.forEach(applier -> applier.configMapChanged(ref, files));
    }

    /** Returns true if a write was not seen back in time. */
    public boolean sweep(Instant now) {
        boolean overdue = false;
        for (DeclaredObjectApplier applier : appliers) {
            overdue |= applier.sweep(now);
        }
        return overdue;
    }
}
