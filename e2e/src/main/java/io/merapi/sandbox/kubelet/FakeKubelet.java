package io.merapi.sandbox.kubelet;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.vgpu.SimulatedDevicePlugin;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Acts as the kubelet of every simulated node: watches nodes and pods, and sends the writes that {@link PodLifecycle}
 * and {@link FakeNodeLifecycleController} ask for. Pods on other nodes are ignored.
 */
public final class FakeKubelet implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FakeKubelet.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

    private final Vertx vertx = Vertx.vertx(new VertxOptions()
            .setEventLoopPoolSize(1)
            .setFileSystemOptions(
                    new FileSystemOptions().setClassPathResolvingEnabled(false).setFileCachingEnabled(false)));
    private final ScheduledExecutorService worker = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().name("kubelet").factory());
    private final Semaphore writePermits = new Semaphore(32);
    private final Map<String, NodeBehavior> nodes = new ConcurrentHashMap<>();
    private final Map<String, Pod> podsByUid = new ConcurrentHashMap<>();
    private final Set<String> vgpuNodes = ConcurrentHashMap.newKeySet();
    private final ApiServerClient server;
    private final FakeVgpuDevicePlugin vgpuPlugin;
    private final List<Watch<?>> watches;

    public FakeKubelet(Config config) {
        server = new ApiServerClient(vertx, config, "merapi-sandbox-kubelet");
        vgpuPlugin = new FakeVgpuDevicePlugin(server);
        watches = List.of(
                Watch.start(server, vgpuPlugin.configMapWatch()),
                Watch.start(
                        server,
                        WatchSpec.of(Node.class, new NodeListener()).withSelectors(SimulatedNodes.LABEL + "=true", "")),
                Watch.start(server, WatchSpec.of(Pod.class, new PodListener()).withSelectors("", "spec.nodeName!=")));
    }

    public boolean synced() {
        return watches.stream().allMatch(Watch::synced);
    }

    private void scheduleSync(String uid, Duration delay) {
        schedule("the pod with UID " + uid, () -> syncPod(uid), delay);
    }

    private void schedule(String subject, Runnable work, Duration delay) {
        var _ = worker.schedule(
                () -> {
                    try {
                        work.run();
                    } catch (RuntimeException e) {
                        LOG.error("Cannot simulate {}", subject, e);
                    }
                },
                delay.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    private void syncPod(String uid) {
        Pod pod = podsByUid.get(uid);
        NodeBehavior node = pod == null ? null : nodes.get(pod.getSpec().getNodeName());
        if (pod == null || node == null) {
            return;
        }
        ObjectMeta metadata = pod.getMetadata();
        String path = ApiPath.of(Pod.class, metadata.getNamespace(), metadata.getName());
        Instant now = Instant.now();
        Runnable retry = () -> scheduleSync(uid, RETRY_DELAY);
        switch (admitted(pod, PodLifecycle.next(pod, node, now), now)) {
            case KubeletAction.PatchStatus(var status) ->
                send(
                        retry,
                        Request.strategicPatch(
                                path + "/status",
                                Map.of(
                                        "metadata",
                                        Map.of("resourceVersion", metadata.getResourceVersion()),
                                        "status",
                                        status)));
            case KubeletAction.DeletePod() ->
                send(
                        retry,
                        new Request(
                                "DELETE",
                                path,
                                "application/json",
                                Json.text(Map.of("gracePeriodSeconds", 0, "preconditions", Map.of("uid", uid))),
                                Request.JSON));
            case KubeletAction.WaitUntil(var time) ->
                scheduleSync(uid, Duration.between(now, time).plusMillis(1));
            case KubeletAction.WaitForChange() -> {}
        }
    }

    /** A vGPU pod starts only once the device plugin has given it cards. The plugin's write brings the pod here again. */
    private KubeletAction admitted(Pod pod, KubeletAction next, Instant now) {
        boolean starts = next instanceof KubeletAction.PatchStatus(var status)
                && "Running".equals(status.getPhase())
                && "Pending".equals(pod.getStatus().getPhase());
        if (!starts || !vgpuNodes.contains(pod.getSpec().getNodeName()) || !vgpuPlugin.awaitsCards(pod)) {
            return next;
        }
        try {
            return vgpuPlugin.allocate(pod)
                    ? new KubeletAction.WaitForChange()
                    : PodLifecycle.rejection(
                            SimulatedDevicePlugin.REJECTION_REASON,
                            "Pod was rejected: " + SimulatedDevicePlugin.REJECTION_MESSAGE,
                            now);
        } catch (IllegalStateException e) {
            LOG.warn("The vGPU device plugin will try again: {}", e.getMessage());
            return new KubeletAction.WaitUntil(now.plus(RETRY_DELAY));
        }
    }

    /** Retrying is safe: the request carries the node's resourceVersion, so an outdated one fails with a conflict. */
    private void writeNode(Request request, Duration delay) {
        schedule(request.path(), () -> send(() -> writeNode(request, RETRY_DELAY), request), delay);
    }

    private void send(Runnable retry, Request request) {
        writePermits.acquireUninterruptibly();
        var _ = server.send(request).thenAccept(reply -> {
            writePermits.release();
            // A 409 or 404 needs no retry, because the watch will deliver the change that caused it.
            if (!reply.ok() && reply.status() != 409 && reply.status() != 404) {
                LOG.warn(
                        "{} {} failed, and will be tried again: {}", request.method(), request.path(), reply.message());
                retry.run();
            }
        });
    }

    @Override
    public void close() {
        watches.forEach(Watch::close);
        worker.shutdownNow();
        server.close();
        vertx.close();
    }

    private final class NodeListener implements WatchListener<Node> {
        @Override
        public void changed(Node node) {
            String name = node.getMetadata().getName();
            if (WireValues.mapOrEmpty(node.getMetadata().getAnnotations()).containsKey(VgpuKeys.REGISTER)) {
                vgpuNodes.add(name);
            } else {
                vgpuNodes.remove(name);
            }
            NodeBehavior behavior = NodeBehavior.of(node);
            NodeBehavior before = nodes.put(name, behavior);
            FakeNodeLifecycleController.nextWrite(node, Instant.now())
                    .ifPresent(request -> writeNode(request, Duration.ZERO));
            if (!behavior.equals(before)) {
                podsByUid.forEach((uid, pod) -> {
                    if (name.equals(pod.getSpec().getNodeName())) {
                        scheduleSync(uid, Duration.ZERO);
                    }
                });
            }
        }

        @Override
        public void deleted(ObjectRef ref, @Nullable Node last) {
            nodes.remove(ref.name());
            vgpuNodes.remove(ref.name());
        }
    }

    private final class PodListener implements WatchListener<Pod> {
        @Override
        public void changed(Pod pod) {
            podsByUid.put(pod.getMetadata().getUid(), pod);
            scheduleSync(pod.getMetadata().getUid(), Duration.ZERO);
        }

        @Override
        public void deleted(ObjectRef ref, @Nullable Pod last) {
            podsByUid.remove(ref.uid());
        }
    }
}
