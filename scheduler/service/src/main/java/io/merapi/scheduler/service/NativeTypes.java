package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.client.WireTypes;
import java.util.List;

/** Named in application.properties. */
public final class NativeTypes extends WireTypes {
    @Override
    protected List<Class<?>> roots() {
        return List.of(Node.class, PriorityClass.class, PodGroup.class, Queue.class, TaskShapes.class);
    }
}
