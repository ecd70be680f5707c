package io.merapi.scheduler.cache;

import java.util.LinkedHashMap;
import java.util.Map;

/** What a gang adds to its queue besides its assignments: its unused minResources, and its demand for fair shares. */
public final class GangQueueCharge {
    private final Gang gang;
    private QueueUsage inqueueUsage = QueueUsage.ZERO;
    private Map<WaitingPods, Long> demand = Map.of();
    private Map<PodSetKey, Integer> waitingForDevices = Map.of();

    GangQueueCharge(Gang gang) {
        this.gang = gang;
    }

    /** Replaces the charge. It does nothing while the gang has no queue. */
    public void replace(QueueUsage newInqueue, Map<PodSetKey, Integer> pending, SwitchableGpuPods switchable) {
        QueueInfo queue = gang.queue;
        if (queue != null) {
            Map<WaitingPods, Long> newDemand = pending.isEmpty() ? Map.of() : new LinkedHashMap<>();
            pending.forEach((podSetKey, pods) -> newDemand.merge(
                    new WaitingPods(switchable.shapes(podSetKey), gang.nodeAccess()), (long) pods, Long::sum));
            queue.replaceInqueue(inqueueUsage, newInqueue);
            newDemand.forEach(queue::addDemand);
            for (var entry : demand.entrySet()) {
                queue.addDemand(entry.getKey(), -entry.getValue());
            }
            queue.setActive(gang, !gang.used.isZero());
            inqueueUsage = newInqueue;
            demand = newDemand;
            replaceWaitingForDevices(queue, pending);
        }
    }

    private void replaceWaitingForDevices(QueueInfo charged, Map<PodSetKey, Integer> pending) {
        Map<PodSetKey, Integer> next = Map.of();
        for (var pods : pending.entrySet()) {
            if (pods.getKey().constraints().own().hasDeviceClaims()) {
                next = next.isEmpty() ? new LinkedHashMap<>() : next;
                next.put(pods.getKey(), pods.getValue());
            }
        }
        charged.addWaitingForDevices(next, 1);
        charged.addWaitingForDevices(waitingForDevices, -1);
        waitingForDevices = next;
    }

    public void clear() {
        replace(QueueUsage.ZERO, Map.of(), SwitchableGpuPods.NONE);
    }
}
