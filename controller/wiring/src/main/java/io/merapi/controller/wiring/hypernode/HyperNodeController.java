package io.merapi.controller.wiring.hypernode;

import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.WatchSpec;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.hypernode.ExistingHyperNodeFacts;
import io.merapi.controller.core.hypernode.HyperNodeAction;
import io.merapi.controller.core.hypernode.HyperNodePlanner;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.WriteOutcome;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.ResourceController;
import io.merapi.controller.wiring.write.ObjectRequests;
import io.merapi.controller.wiring.write.PlanLog;
import io.merapi.controller.wiring.write.WriteOutcomes;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reconciles HyperNodes. The members and the node count of one depend on all the nodes and on the other HyperNodes, so
 * one plan covers them all, 200 ms after any of those changes. The plan's creations are sent at once, as there is no
 * resource to reconcile yet. Each HyperNode that needs a write is enqueued, and its reconciliation sends it.
 */
public final class HyperNodeController implements ResourceController<HyperNode> {
    private static final Logger LOG = LoggerFactory.getLogger(HyperNodeController.class);
    private static final ObjectLog PLAN_LOG = ObjectLog.of(HyperNodeController.class, "HyperNode");
    private static final Duration PLAN_DELAY = Duration.ofMillis(200);

    private final PrimaryCache<HyperNode> hyperNodes;
    private final WriteSender writes;
    private final ControllerClock tasks;
    private final TopologyWatches topology;
    private final Expectations<HyperNodeAction> expectations = new Expectations<>();

    /** By name, the writes of the latest plan that wait for their HyperNode's reconciliation. */
    private final Map<String, HyperNodeAction> planned = new HashMap<>();

    private boolean planScheduled;
    private boolean started;

    public HyperNodeController(
            PrimaryCache<HyperNode> hyperNodes,
            ObjectRef configMap,
            Consumer<WatchSpec<?>> startWatch,
            WriteSender writes,
            ControllerClock tasks) {
        this.hyperNodes = hyperNodes;
        this.writes = writes;
        this.tasks = tasks;
        this.topology = new TopologyWatches(this, configMap, startWatch, this::onObserved, this::schedulePlan);
    }

    @Override
    public Class<HyperNode> kind() {
        return HyperNode.class;
    }

    public List<WatchSpec<?>> watches() {
        return topology.specs();
    }

    /** To be called once this replica leads. */
    public synchronized void start() {
        started = true;
        schedulePlan();
    }

    private synchronized void onObserved(String hyperNode) {
        expectations.clear(hyperNode);
        planned.remove(hyperNode);
    }

    private synchronized void schedulePlan() {
        if (started && !planScheduled && topology.isComplete()) {
            planScheduled = true;
            tasks.after(PLAN_DELAY, this::planAll);
        }
    }

    private synchronized void planAll() {
        planScheduled = false;
        planned.clear();
        if (!topology.isComplete()) {
            return;
        }
        Instant now = tasks.now();
        for (HyperNodeAction action : HyperNodePlanner.plan(topology.index(), topology.config())) {
            if (!expectations.allows(action, now)) {
                continue;
            }
            if (action instanceof HyperNodeAction.Create) {
                send(action);
            } else {
                planned.put(action.key(), action);
                hyperNodes.enqueue(ReconcileKey.clusterScoped(action.key()));
            }
        }
    }

    @Override
    public synchronized Optional<Instant> reconcile(HyperNode hyperNode) {
        Optional.ofNullable(planned.remove(hyperNode.getMetadata().getName())).ifPresent(this::send);
        return Optional.empty();
    }

    private void send(HyperNodeAction action) {
        PlanLog.debug(PLAN_LOG, new ObjectRef("", action.key(), ""), action);
        expectations.expect(action);
        writes.send(Lane.STATUS, "hypernodes", action, () -> request(action), reply -> onReply(action, reply));
    }

    private static Request request(HyperNodeAction action) {
        return switch (action) {
            case HyperNodeAction.Create create -> Request.post(ApiPath.of(HyperNode.class, null), create.hyperNode());
            case HyperNodeAction.Update update ->
                Request.mergePatch(
                        ObjectRequests.path(HyperNode.class, update.existing().ref()), update.patch());
            case HyperNodeAction.WriteNodeCount(ExistingHyperNodeFacts existing, long nodes) ->
                ObjectRequests.patchStatus(
                        HyperNode.class,
                        existing.ref(),
                        existing.version(),
                        Json.object().put("nodeCount", nodes));
            case HyperNodeAction.Delete delete ->
                ObjectRequests.delete(HyperNode.class, delete.existing().ref());
        };
    }

    private synchronized void onReply(HyperNodeAction action, Reply reply) {
        Instant now = tasks.now();
        WriteOutcome outcome = switch (action) {
            case HyperNodeAction.Create _ -> WriteOutcomes.ofCreation(reply);
            case HyperNodeAction.Delete _ -> WriteOutcomes.ofChange(reply);
            case HyperNodeAction.ExistingHyperNodeAction patch ->
                WriteOutcomes.ofPatch(reply, patch.existing().version());
        };
        expectations
                .onReply(action, outcome, now)
                .ifPresent(failure -> LOG.warn(
                        "Cannot write HyperNode {}, and will keep trying: {}",
                        action.key(),
                        ObjectLog.oneLine(failure)));
        expectations.retryAt(action.key()).ifPresent(at -> tasks.after(Duration.between(now, at), this::schedulePlan));
    }

    /** Returns true if a write was not seen back in time. */
    public synchronized boolean sweep(Instant now) {
        boolean overdue = !expectations.expire(now).isEmpty();
        if (overdue) {
            schedulePlan();
        }
        return overdue;
    }
}
