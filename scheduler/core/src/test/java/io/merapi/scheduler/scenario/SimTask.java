package io.merapi.scheduler.scenario;

import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Like pods, which ask for one CPU and are all needed unless told otherwise. */
public final class SimTask {
    public final String name;
    public final int replicas;
    public final Map<String, Long> request = new TreeMap<>(Map.of("cpu", 1L));
    public final Map<String, String> selector = new TreeMap<>();
    public int minimum;
    public String tolerates;
    Consumer<PodSpecBuilder> inTemplate = _ -> {};
    Consumer<PodSpecBuilder> onCreation = _ -> {};

    private SimTask(String name, int replicas) {
        this.name = name;
        this.replicas = replicas;
        this.minimum = replicas;
    }

    public static SimTask task(String name, int replicas) {
        return new SimTask(name, replicas);
    }

    public static SimTask pods(int replicas) {
        return task("w", replicas);
    }

    public SimTask cpu(long cores) {
        return with("cpu", cores);
    }

    public SimTask with(String resource, long amount) {
        request.put(resource, amount);
        return this;
    }

    public SimTask min(int pods) {
        minimum = pods;
        return this;
    }

    public SimTask selecting(String key, String value) {
        selector.put(key, value);
        return this;
    }

    public SimTask tolerating(String taint) {
        tolerates = taint;
        return this;
    }

    public SimTask spec(Consumer<PodSpecBuilder> edit) {
        inTemplate = edit;
        return this;
    }

    /** What the API server adds to each pod, and the template does not show. */
    public SimTask injected(Consumer<PodSpecBuilder> edit) {
        onCreation = edit;
        return this;
    }
}
