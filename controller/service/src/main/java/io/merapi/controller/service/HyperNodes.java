package io.merapi.controller.service;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.hypernode.DiscoveryConfig;
import io.merapi.controller.core.hypernode.ExistingHyperNodeFacts;
import io.merapi.controller.core.hypernode.HyperNodeAction;
import io.merapi.controller.core.hypernode.HyperNodeAction.Create;
import io.merapi.controller.core.hypernode.HyperNodeAction.Delete;
import io.merapi.controller.core.hypernode.HyperNodeAction.Update;
import io.merapi.controller.core.hypernode.HyperNodeAction.WriteNodeCount;
import io.merapi.controller.core.hypernode.HyperNodeMembershipIndex;
import io.merapi.controller.core.hypernode.HyperNodePlanner;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.WriteOutcome;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the HyperNodes. It has watches of its own, so that jobs never wait for it, and one plan covers them all. */
final class HyperNodes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HyperNodes.class);
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final ApiServerClient server;
    private final Outbox outbox;
    private final ObjectRef configMap;
    private final HyperNodeMembershipIndex hyperNodeMembershipIndex = new HyperNodeMembershipIndex();
    private final Expectations<HyperNodeAction> expectations = new Expectations<>();
    private final Set<Class<?>> listed = new HashSet<>();
    private final Map<Class<?>, Watch<?>> watches = new HashMap<>();
    private DiscoveryConfig config = DiscoveryConfig.OFF;
    private String configText = "";
    private boolean planDue;
    private boolean leading;
    private boolean closed;

    HyperNodes(ApiServerClient server, Outbox outbox, String namespace, String configMap) {
        this.server = server;
        this.outbox = outbox;
        this.configMap = new ObjectRef(namespace, configMap, "");
    }

    synchronized void start() {
        watches.put(
                HyperNode.class,
                Watch.optional(
                        server,
                        HyperNode.class,
                        listener(HyperNode.class, this::hyperNodeChanged, this::hyperNodeDeleted)));
        watches.put(
                ConfigMap.class,
                Watch.named(
                        server,
                        ConfigMap.class,
                        configMap.namespace(),
                        configMap.name(),
                        listener(
                                ConfigMap.class,
                                map -> configure(
                                        WireValues.mapOrEmpty(map.getData()).getOrDefault(DiscoveryConfig.FILE, "")),
                                _ -> configure(""))));
    }

    synchronized void lead() {
        leading = true;
        planSoon();
    }

    /** A cluster that has no use for HyperNodes does not pay for this watch. */
    private void watchNodes() {
        if (!closed) {
            watches.computeIfAbsent(
                    Node.class,
                    _ -> Watch.metadata(
                            server,
                            Node.class,
                            listener(Node.class, this::nodeChanged, hyperNodeMembershipIndex::removeNode)));
        }
    }

    /** {@code onChange} says whether the change matters. */
    private <T> WatchListener<T> listener(Class<?> kind, Predicate<T> onChange, Consumer<String> onDeletion) {
        return new WatchListener<>() {
            @Override
            public void changed(T object) {
                hear(() -> onChange.test(object));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                hear(() -> {
                    onDeletion.accept(ref.name());
                    return true;
                });
            }

            @Override
            public void listed() {
                hear(() -> {
                    listed.add(kind);
                    return true;
                });
            }
        };
    }

    private synchronized void hear(BooleanSupplier news) {
        if (news.getAsBoolean()) {
            planSoon();
        }
    }

    private boolean nodeChanged(GenericKubernetesResource node) {
        return hyperNodeMembershipIndex.putNode(
                node.getMetadata().getName(),
                WireValues.mapOrEmpty(node.getMetadata().getLabels()));
    }

    private boolean hyperNodeChanged(HyperNode hyperNode) {
        hyperNodeMembershipIndex.put(ExistingHyperNodeFacts.of(hyperNode));
        expectations.clear(hyperNode.getMetadata().getName());
        watchNodes();
        return true;
    }

    private void hyperNodeDeleted(String name) {
        hyperNodeMembershipIndex.remove(name);
        expectations.clear(name);
    }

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
                    e.getMessage());
            return false;
        }
        config.warnings()
                .forEach(warning -> LOG.warn("{} in ConfigMap {}: {}", DiscoveryConfig.FILE, configMap, warning));
        LOG.info("The discovery of HyperNodes is {}", config.enabled() ? "on, for " + config.topologies() : "off");
        if (config.enabled()) {
            watchNodes();
        }
        return true;
    }

    private synchronized void planSoon() {
        if (leading && !planDue) {
            planDue = true;
            outbox.after(PAUSE, this::plan);
        }
    }

    private synchronized void plan() {
        planDue = false;
        // Half a list of nodes would shrink or delete HyperNodes that are right.
        if (!listed.containsAll(List.of(HyperNode.class, ConfigMap.class, Node.class))
                || requireNonNull(watches.get(HyperNode.class)).absent()) {
            return;
        }
        Instant now = outbox.now();
        for (HyperNodeAction action : HyperNodePlanner.plan(hyperNodeMembershipIndex, config)) {
            if (expectations.allows(action, now)) {
                expectations.expect(action);
                outbox.send(Lane.STATUS, "hypernodes", action, () -> request(action), reply -> answered(action, reply));
            }
        }
    }

    private static Request request(HyperNodeAction action) {
        return switch (action) {
            case Create(HyperNode hyperNode) -> Request.post(ApiPath.of(HyperNode.class, null), hyperNode);
            case Update(ExistingHyperNodeFacts seen, ObjectNode patch) ->
                Request.mergePatch(ObjectRequests.path(HyperNode.class, seen.ref()), patch);
            case WriteNodeCount(ExistingHyperNodeFacts seen, long nodes) ->
                ObjectRequests.patchStatus(
                        HyperNode.class,
                        seen.ref(),
                        seen.version(),
                        Json.object().put("nodeCount", nodes));
            case Delete(ExistingHyperNodeFacts seen) -> ObjectRequests.delete(HyperNode.class, seen.ref());
        };
    }

    private synchronized void answered(HyperNodeAction action, Reply reply) {
        Instant now = outbox.now();
        WriteOutcome writeOutcome = switch (action) {
            case Create _ -> Outcomes.ofCreation(reply);
            case Delete _ -> Outcomes.ofChange(reply);
            case HyperNodeAction.OnExisting patch ->
                Outcomes.ofPatch(reply, patch.existing().version());
        };
        expectations
                .onReply(action, writeOutcome, now)
                .ifPresent(trouble ->
                        LOG.warn("Cannot write HyperNode {}, and will keep trying: {}", action.key(), trouble));
        expectations.retryAt(action.key()).ifPresent(at -> outbox.after(Duration.between(now, at), this::planSoon));
    }

    /** Says whether any write was not shown by the watch in time. */
    synchronized boolean sweep(Instant now) {
        boolean overdue = !expectations.expire(now).isEmpty();
        if (overdue) {
            planSoon();
        }
        return overdue;
    }

    synchronized void reconnect() {
        watches.values().forEach(Watch::reconnect);
    }

    @Override
    public synchronized void close() {
        closed = true;
        watches.values().forEach(Watch::close);
    }
}
