package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.controller.core.bootstrap.DeclaredObject;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows the controller's ConfigMap, and has each of its lists applied. */
final class Declarations implements WatchListener<ConfigMap>, AutoCloseable {
    private final ApiServerClient server;
    private final ObjectRef configMap;
    private final List<DeclaredObjects> lists;
    private volatile @Nullable Watch<?> watch;

    Declarations(ApiServerClient server, Outbox outbox, String namespace, String configMap) {
        this.server = server;
        this.configMap = new ObjectRef(namespace, configMap, "");
        this.lists = Arrays.stream(DeclaredObject.DeclaredKind.values())
                .map(declaredKind -> new DeclaredObjects(server, outbox, declaredKind, this.configMap))
                .toList();
    }

    /** To be called once this process leads. */
    void start() {
        watch = Watch.named(server, ConfigMap.class, configMap.namespace(), configMap.name(), this);
    }

    @Override
    public void changed(ConfigMap map) {
        lists.forEach(list -> list.declare(ObjectRef.of(map.getMetadata()), WireValues.mapOrEmpty(map.getData())));
    }

    @Override
    public void deleted(ObjectRef ref, @Nullable ConfigMap last) {
        lists.forEach(list -> list.declare(ref, Map.of()));
    }

    void sweep(Instant now) {
        lists.forEach(list -> list.sweep(now));
    }

    @Override
    public void close() {
        Optional.ofNullable(watch).ifPresent(Watch::close);
        lists.forEach(DeclaredObjects::close);
    }
}
