package io.merapi.cli.simulate;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.client.write.Write;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.write.PlannedWrite;
import io.merapi.controller.wiring.write.WriteSink;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.clock.TaskKind;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds back the controller's writes that would only be refused again. The real controller retries those every 30 s,
 * which is a million retries in a simulated year.
 *
 * <p>A pod that a ResourceQuota refuses is tried again when a quota changes. A PodGroup that the real cluster refused
 * for a reason that is not simulated is never created. Events are dropped, since nothing reads them.
 */
final class RetrySuppressingWriteSink implements WriteSink {
    /** The creation of a pod that waits for a ResourceQuota to change. */
    private record HeldWrite(PlannedWrite action, Write write) {}

    private final InMemoryCluster cluster;
    private final WriteSink delegate;
    private final Map<String, HeldWrite> overQuota = new LinkedHashMap<>();

    RetrySuppressingWriteSink(InMemoryCluster cluster, WriteSink delegate) {
        this.cluster = cluster;
        this.delegate = delegate;
    }

    RetrySuppressingWriteSink start() {
        cluster.store().observe(event -> {
            if (event.object().kind() == ResourceQuota.class && !overQuota.isEmpty()) {
                // After the pending reconciles, which may cancel some of the writes.
                cluster.clock().after(TaskKind.DEBOUNCE, Duration.ZERO, this::retryAll);
            }
        });
        return this;
    }

    private void retryAll() {
        List<HeldWrite> held = List.copyOf(overQuota.values());
        overQuota.clear();
        held.forEach(each -> submit(each.action(), each.write()));
    }

    @Override
    public void submit(PlannedWrite action, Write write) {
        if (action instanceof JobAction.CreatePod) {
            delegate.submit(action, new Write(write.lane(), write.owner(), write.key(), write.request(), reply -> {
                if (!reply.ok() && reply.message().contains("exceeded quota")) {
                    overQuota.put(write.key(), new HeldWrite(action, write));
                } else {
                    write.onReply().accept(reply);
                }
            }));
        } else if (!(action instanceof AutoGroupAction.Create create && wasRefusedForUnknownReason(create))) {
            delegate.submit(action, write);
        }
    }

    private boolean wasRefusedForUnknownReason(AutoGroupAction.Create create) {
        return cluster.store()
                .find(Pod.class, create.sample())
                .map(pod -> pod.annotation(PodGroupRefusal.ANNOTATION))
                .filter(refusal ->
                        !refusal.isEmpty() && PodGroupRefusal.of(refusal).cause() == PodGroupRefusal.Cause.OTHER)
                .isPresent();
    }

    @Override
    public void submitEvent(Write event) {}

    @Override
    public boolean cancel(String key) {
        return overQuota.remove(key) != null || delegate.cancel(key);
    }
}
