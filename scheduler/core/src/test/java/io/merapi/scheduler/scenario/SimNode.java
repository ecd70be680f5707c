package io.merapi.scheduler.scenario;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** A node. CPU is in whole cores and memory in Gi throughout these scenarios. */
public final class SimNode {
    public static final String GPU = "amd.com/gpu";

    public final String name;
    public final Map<String, Long> size = new TreeMap<>(Map.of("memory", 64L, "pods", 110L));
    public final Map<String, String> labels = new TreeMap<>();
    public final Map<String, Long> images = new TreeMap<>();
    public String taint;
    public String taintEffect = "NoSchedule";
    public boolean cordoned;
    public boolean ready = true;

    /** The reason for which its kubelet rejects a pod, or null. The pod's owner then replaces it. */
    public Function<SimPod, String> rejects = _ -> null;

    private SimNode(String name) {
        this.name = name;
    }

    public static SimNode node(String name, long cpu) {
        return new SimNode(name).with("cpu", cpu).label("kubernetes.io/hostname", name);
    }

    public SimNode with(String resource, long amount) {
        size.put(resource, amount);
        return this;
    }

    public SimNode label(String key, String value) {
        labels.put(key, value);
        return this;
    }

    public SimNode group(String group) {
        return label("volcano.sh/nodegroup-name", group);
    }

    public SimNode tainted(String key) {
        taint = key;
        return this;
    }

    public SimNode cordoned() {
        cordoned = true;
        return this;
    }

    public SimNode rejecting(String reason) {
        rejects = _ -> reason;
        return this;
    }
}
