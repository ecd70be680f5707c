package io.merapi.sandbox.kubelet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.vgpu.SimulatedDevicePlugin;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@link SimulatedDevicePlugin} against the API server. Like the real plugin, it lists all pods at each call,
 * and the kubelet waits for it.
 */
final class FakeVgpuDevicePlugin {
    private final ApiServerClient server;
    private volatile VgpuResources resources = VgpuResources.DEFAULT;

    FakeVgpuDevicePlugin(ApiServerClient server) {
        this.server = server;
    }

    WatchSpec<ConfigMap> configMapWatch() {
        return WatchSpec.of(
                        ConfigMap.class,
                        WatchListener.<ConfigMap>of(this::configure, _ -> resources = VgpuResources.DEFAULT))
                .named(VgpuResources.CONFIG_MAP_NAMESPACE, VgpuResources.CONFIG_MAP_NAME);
    }

    private void configure(ConfigMap configMap) {
        try {
            resources = VgpuResources.parse(
                    WireValues.mapOrEmpty(configMap.getData()).getOrDefault(VgpuResources.CONFIG_KEY, ""));
        } catch (IllegalArgumentException invalid) {
            resources = VgpuResources.DEFAULT;
        }
    }

    /** Whether the pod has yet to be given the cards that it asks for. */
    boolean awaitsCards(Pod pod) {
        return !cardsToAllocate(pod).isEmpty();
    }

    private List<Integer> cardsToAllocate(Pod pod) {
        return SimulatedDevicePlugin.cardsToAllocate(PartialPod.of(pod), resources.number());
    }

    /** Returns false if the pod is to be rejected. Throws {@link IllegalStateException} if a request fails. */
    boolean allocate(Pod watched) {
        Map<String, Map<String, String>> annotations = new HashMap<>();
        List<Integer> cards = List.of();
        for (Pod pod :
                send(Request.get(ApiPath.of(Pod.class, null))).as(PodList.class).getItems()) {
            annotations.put(key(pod), WireValues.mapOrEmpty(pod.getMetadata().getAnnotations()));
            // The watch may not show an earlier call's writes yet.
            if (pod.getMetadata().getUid().equals(watched.getMetadata().getUid())) {
                cards = cardsToAllocate(pod);
            }
        }
        if (cards.isEmpty()) {
            return true;
        }
        String node = watched.getSpec().getNodeName();
        SimulatedDevicePlugin.Admission admission = SimulatedDevicePlugin.admit(node, key(watched), cards, annotations);
        admission.annotations().forEach((key, written) -> {
            String[] parts = key.split("/", 2);
            annotate(ApiPath.of(Pod.class, parts[0], parts[1]), written);
        });
        annotate(ApiPath.of(Node.class, null, node), Collections.singletonMap(VgpuKeys.NODE_LOCK, null));
        return admission.admitted();
    }

    private static String key(Pod pod) {
        return ObjectRef.of(pod.getMetadata()).key();
    }

    private void annotate(String path, Map<String, ? extends @Nullable String> annotations) {
        ObjectNode patch = Json.object();
        annotations.forEach(patch.withObject("/metadata/annotations")::put);
        send(Request.mergePatch(path, patch));
    }

    private Reply send(Request request) {
        Reply reply = server.send(request).join();
        if (!reply.ok() && !reply.notFound()) {
            throw new IllegalStateException(request.method() + " " + request.path() + " failed: " + reply.message());
        }
        return reply;
    }
}
