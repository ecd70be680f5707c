package io.merapi.inmemory.kubelet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.vgpu.SimulatedDevicePlugin;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs the {@link SimulatedDevicePlugin} for the pods that the kubelet admits on nodes that register vGPU cards. */
final class VgpuAllocator {
    private final ObjectStore store;
    private final KubeletPolicy policy;

    /** The real plugin lists all pods at each call. Only those that have cards left to hand out can be its choice. */
    private final Map<String, StoredObject> withCardsLeft = new HashMap<>();

    VgpuAllocator(ObjectStore store, KubeletPolicy policy) {
        this.store = store;
        this.policy = policy;
    }

    void observe(StoredObject pod, boolean deleted) {
        if (!deleted && pod.annotation(VgpuKeys.TO_ALLOCATE).contains(",")) {
            withCardsLeft.put(pod.key(), pod);
        } else if (!withCardsLeft.isEmpty()) {
            withCardsLeft.remove(pod.key());
        }
    }

    /** Returns the rejection if the plugin finds no cards for a pod that asks for some. */
    Optional<KubeletPolicy.Rejection> allocate(StoredObject pod) {
        StoredObject node = store.find(Node.class, pod.nodeName()).orElse(null);
        if (node == null || node.annotation(VgpuKeys.REGISTER).isEmpty()) {
            return Optional.empty();
        }
        List<Integer> cards = pod.as(PartialPod.class)
                .map(decoded -> SimulatedDevicePlugin.cardsToAllocate(decoded, policy.vgpuResource()))
                .orElse(List.of());
        if (cards.isEmpty()) {
            return Optional.empty();
        }
        Map<String, Map<String, String>> pods = new HashMap<>();
        withCardsLeft.forEach((key, other) -> other.as(PartialPod.class)
                .ifPresent(decoded -> pods.put(key, decoded.metadata().annotations())));
        SimulatedDevicePlugin.Admission admission = SimulatedDevicePlugin.admit(node.name(), pod.key(), cards, pods);
        admission
                .annotations()
                .forEach((key, annotations) ->
                        store.find(Pod.class, key).ifPresent(written -> annotate(written, annotations)));
        annotate(node, Collections.singletonMap(VgpuKeys.NODE_LOCK, null));
        return admission.admitted()
                ? Optional.empty()
                : Optional.of(new KubeletPolicy.Rejection(
                        SimulatedDevicePlugin.REJECTION_REASON, SimulatedDevicePlugin.REJECTION_MESSAGE));
    }

    private void annotate(StoredObject object, Map<String, ? extends @Nullable String> annotations) {
        ObjectNode patch = Json.object();
        annotations.forEach(patch.withObject("/metadata/annotations")::put);
        store.patch(Author.KUBELET, object, patch);
    }
}
