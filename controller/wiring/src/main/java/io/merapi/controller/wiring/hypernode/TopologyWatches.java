package io.merapi.controller.wiring.hypernode;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.core.hypernode.DiscoveryConfig;
import io.merapi.controller.core.hypernode.ExistingHyperNodeFacts;
import io.merapi.controller.core.hypernode.HyperNodeMembershipIndex;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches what HyperNodes are planned from: all HyperNodes, the labels of the nodes, and the configuration of
 * discovery.
 */
final class TopologyWatches {
    private static final Logger LOG = LoggerFactory.getLogger(TopologyWatches.class);

    private final Object lock;
    private final ObjectRef configMap;
    private final Consumer<WatchSpec<?>> startWatch;
    private final Consumer<String> onHyperNodeEvent;
    private final Runnable onChange;
    private final HyperNodeMembershipIndex index = new HyperNodeMembershipIndex();
    private final Set<Class<?>> listedKinds = new HashSet<>();
    private DiscoveryConfig config = DiscoveryConfig.OFF;
    private String configText = "";
    private boolean crdServed = true;
    private boolean watchingNodes;

    /**
     * @param lock guards this object; the listeners take it, and a caller of any other method holds it
     * @param onHyperNodeEvent is given the name of each HyperNode that changes or is deleted
     * @param onChange is called whenever the plan may have changed
     */
    TopologyWatches(
            Object lock,
            ObjectRef configMap,
            Consumer<WatchSpec<?>> startWatch,
            Consumer<String> onHyperNodeEvent,
            Runnable onChange) {
        this.lock = lock;
        this.configMap = configMap;
        this.startWatch = startWatch;
        this.onHyperNodeEvent = onHyperNodeEvent;
        this.onChange = onChange;
    }

    List<WatchSpec<?>> specs() {
        return List.of(
                WatchSpec.optional(
                        HyperNode.class, listener(HyperNode.class, this::hyperNodeChanged, this::hyperNodeDeleted)),
                WatchSpec.of(
                                ConfigMap.class,
                                listener(
                                        ConfigMap.class,
                                        (ConfigMap map) -> configure(WireValues.mapOrEmpty(map.getData())
                                                .getOrDefault(DiscoveryConfig.FILE, "")),
                                        _ -> configure("")))
                        .named(configMap.namespace(), configMap.name()));
    }

    /**
     * Whether it is safe to plan. With half a list of nodes, the plan would shrink or delete HyperNodes that are
     * correct.
     */
    boolean isComplete() {
        return crdServed && listedKinds.containsAll(List.of(HyperNode.class, ConfigMap.class, Node.class));
    }

    HyperNodeMembershipIndex index() {
        return index;
    }

    DiscoveryConfig config() {
        return config;
    }

    /**
     * Starts with the first HyperNode or when discovery is turned on, so that other clusters do not pay for this watch.
     */
    private void watchNodes() {
        if (!watchingNodes) {
            watchingNodes = true;
            startWatch.accept(
                    WatchSpec.metadata(Node.class, listener(Node.class, this::nodeChanged, index::removeNode)));
        }
    }

    /** {@code applyChange} returns whether the change can affect the plan. */
    private <T> WatchListener<T> listener(Class<?> kind, Predicate<T> applyChange, Consumer<String> applyDeletion) {
        return new WatchListener<>() {
            @Override
            public void changed(T object) {
                synchronized (lock) {
                    if (applyChange.test(object)) {
                        onChange.run();
                    }
                }
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                applyAndNotify(() -> applyDeletion.accept(ref.name()));
            }

            @Override
            public void listed() {
                applyAndNotify(() -> listedKinds.add(kind));
            }

            @Override
            public void served(boolean served, long askedAtNanos) {
                if (kind == HyperNode.class) {
                    applyAndNotify(() -> crdServed = served);
                }
            }
        };
    }

    private void applyAndNotify(Runnable update) {
        synchronized (lock) {
            update.run();
            onChange.run();
        }
    }

    private boolean nodeChanged(GenericKubernetesResource node) {
        return index.putNode(
                node.getMetadata().getName(),
                WireValues.mapOrEmpty(node.getMetadata().getLabels()));
    }

    private boolean hyperNodeChanged(HyperNode hyperNode) {
        index.put(ExistingHyperNodeFacts.of(hyperNode));
        onHyperNodeEvent.accept(hyperNode.getMetadata().getName());
        watchNodes();
        return true;
    }

    private void hyperNodeDeleted(String name) {
        index.remove(name);
        onHyperNodeEvent.accept(name);
    }

    /** Returns whether the configuration has changed. */
    private boolean configure(String text) {
        if (text.equals(configText)) {
            return false;
        }
        configText = text;
        try {
            config = DiscoveryConfig.parse(text);
        } catch (IllegalArgumentException e) {
            LOG.error(
                    "{} in ConfigMap {} is refused, and the last good one stays: {}",
                    DiscoveryConfig.FILE,
                    configMap,
                    ObjectLog.oneLine(String.valueOf(e.getMessage())));
            return false;
        }
        config.warnings()
                .forEach(warning -> LOG.warn(
                        "{} in ConfigMap {}: {}", DiscoveryConfig.FILE, configMap, ObjectLog.oneLine(warning)));
        LOG.info(
                "The discovery of HyperNodes is {}",
                config.enabled() ? ObjectLog.oneLine("on, for " + config.topologies()) : "off");
        if (config.enabled()) {
            watchNodes();
        }
        return true;
    }
}
