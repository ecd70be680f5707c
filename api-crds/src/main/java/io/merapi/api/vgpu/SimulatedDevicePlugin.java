package io.merapi.api.vgpu;

import io.merapi.api.Keys;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.resources.PodResources;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for Volcano's vGPU device plugin in the sandbox and the in-memory cluster. The kubelet does not tell the
 * real plugin which pod it asks for, so the plugin guesses. This class guesses by the same rules, and makes the same
 * mistakes if a scheduler leaves room for them. It reads the annotations by itself, so that a fault in {@link
 * VgpuLedger} cannot hide in both.
 */
public final class SimulatedDevicePlugin {
    /**
     * Pod annotation that stands for the variables which the real plugin sets: the cards that the pod's containers were
     * really given, with {@code ;} between containers.
     */
    public static final String ALLOCATED = "sandbox.merapi.io/vgpus";

    /** The status of a pod for which the plugin finds no cards. */
    public static final String REJECTION_REASON = "UnexpectedAdmissionError";

    public static final String REJECTION_MESSAGE =
            "Allocate failed due to rpc error: code = Unknown desc = cannot get valid pod, which is unexpected";

    /** The largest unsigned long, with which the plugin marks a pod as done. */
    private static final long DONE = -1;

    /**
     * The outcome of a pod's admission.
     *
     * @param annotations what is to be written, by the key of the pod. That need not be the pod which was admitted
     */
    public record Admission(boolean admitted, Map<String, Map<String, String>> annotations) {}

    private final String node;
    private final Map<String, Map<String, String>> pods = new TreeMap<>();
    private final Map<String, Map<String, String>> written = new LinkedHashMap<>();

    private SimulatedDevicePlugin(String node) {
        this.node = node;
    }

    /**
     * How many cards each container asks for, in the order in which the kubelet asks. Empty for a pod that has had its
     * cards. So has one that was created on its node in the phase "success", to stand for a pod that already ran.
     */
    public static List<Integer> cardsToAllocate(PartialPod pod, String resource) {
        Map<String, String> annotations = pod.metadata().annotations();
        boolean boundByUs = annotations.containsKey(Keys.BOUND_QUEUE);
        String phase = annotations.getOrDefault(VgpuKeys.BIND_PHASE, "");
        if ((phase.equals(VgpuKeys.SUCCESS) && !boundByUs)
                || !annotations.getOrDefault(ALLOCATED, "").isEmpty()) {
            return List.of();
        }
        return Stream.concat(pod.spec().initContainers().stream(), pod.spec().containers().stream())
                .map(container -> Math.clamp(
                        PodResources.containerRequests(container).getOrDefault(resource, 0L), 0, Integer.MAX_VALUE))
                .filter(cards -> cards > 0)
                .toList();
    }

    /**
     * Calls Allocate once for each container, as the kubelet does.
     *
     * @param pod the key of the pod that is being admitted, which the plugin itself never learns
     * @param cluster the annotations of the pods, by namespace/name, whatever their phase and node
     */
    public static Admission admit(
            String node, String pod, List<Integer> cards, Map<String, Map<String, String>> cluster) {
        var plugin = new SimulatedDevicePlugin(node);
        cluster.forEach((key, annotations) -> plugin.pods.put(key, new HashMap<>(annotations)));
        List<String> given = new ArrayList<>();
        for (int count : cards) {
            String part = plugin.allocate(count);
            if (part == null) {
                return new Admission(false, plugin.written);
            }
            given.add(part);
        }
        plugin.annotate(pod, ALLOCATED, String.join(";", given));
        return new Admission(true, plugin.written);
    }

    private @Nullable String allocate(int count) {
        String pod = earliestWaitingFor(count);
        if (pod == null) {
            return null;
        }
        List<String> parts =
                new ArrayList<>(List.of(annotation(pod, VgpuKeys.TO_ALLOCATE).split(";", -1)));
        String part = parts.stream()
                .filter(each -> each.contains(",NVIDIA,"))
                .findFirst()
                .orElse("");
        boolean matches = cardsIn(part) == count;
        if (matches) {
            parts.set(parts.indexOf(part), "");
            annotate(pod, VgpuKeys.TO_ALLOCATE, String.join(";", parts));
        }
        annotate(pod, VgpuKeys.BIND_PHASE, matches ? VgpuKeys.SUCCESS : VgpuKeys.FAILED);
        annotate(pod, VgpuKeys.ASSIGNED_TIME, Long.toUnsignedString(DONE));
        return matches ? part : null;
    }

    /** It counts the cards of all containers together. Of pods with equal times, it takes the last listed. */
    private @Nullable String earliestWaitingFor(int count) {
        List<String> waiting = pods.keySet().stream()
                .filter(pod -> annotation(pod, VgpuKeys.NODE).equals(node)
                        && cardsIn(annotation(pod, VgpuKeys.TO_ALLOCATE)) == count)
                .toList();
        return waiting.reversed().stream()
                .min((a, b) -> Long.compareUnsigned(time(a), time(b)))
                .orElse(null);
    }

    private static long cardsIn(String annotation) {
        return Stream.of(annotation.split("[;:]", -1))
                .filter(record -> record.contains(","))
                .count();
    }

    private long time(String pod) {
        try {
            return Long.parseUnsignedLong(annotation(pod, VgpuKeys.ASSIGNED_TIME));
        } catch (NumberFormatException e) {
            return DONE;
        }
    }

    private String annotation(String pod, String key) {
        return pods.getOrDefault(pod, Map.of()).getOrDefault(key, "");
    }

    private void annotate(String pod, String key, String value) {
        pods.computeIfAbsent(pod, _ -> new HashMap<>()).put(key, value);
        written.computeIfAbsent(pod, _ -> new TreeMap<>()).put(key, value);
    }
}
