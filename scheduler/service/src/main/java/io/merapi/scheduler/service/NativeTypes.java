package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.client.runtime.NativeReflectionFeature;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.facts.WatchedKind;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lists the types that the scheduler reads with Jackson, for the native build. application.properties names this class.
 */
public final class NativeTypes extends NativeReflectionFeature {
    @Override
    protected List<Class<?>> roots() {
        return Stream.<Class<?>>concat(
                        Stream.of(TaskShapes.class, ConfigMap.class, GpuRequestAnnotation.class),
                        WatchedKinds.all()
                                .filter(kind -> !kind.equals(WatchedKinds.NAMESPACES))
                                .map(WatchedKind::kind))
                .toList();
    }
}
