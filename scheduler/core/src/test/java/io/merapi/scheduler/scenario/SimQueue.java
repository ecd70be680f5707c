package io.merapi.scheduler.scenario;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A queue, which is open and has a weight of 1 unless told otherwise. */
public final class SimQueue {
    public final String name;
    public final Map<String, Long> capability = new TreeMap<>();
    public final Map<String, Long> guarantee = new TreeMap<>();
    public final List<String> groups = new ArrayList<>();
    public final Map<String, Long> deserved = new TreeMap<>();
    final Map<String, String> annotations = new TreeMap<>();
    boolean reclaimable = true;
    String strategy;
    public int weight = 1;
    public int priority;
    public String parent;
    public String state = "Open";
    public Map<String, Long> allocated = Map.of();

    private SimQueue(String name) {
        this.name = name;
    }

    public static SimQueue queue(String name) {
        return new SimQueue(name);
    }

    public SimQueue weight(int value) {
        weight = value;
        return this;
    }

    public SimQueue priority(int value) {
        priority = value;
        return this;
    }

    public SimQueue capability(String resource, long amount) {
        capability.put(resource, amount);
        return this;
    }

    public SimQueue guarantee(String resource, long amount) {
        guarantee.put(resource, amount);
        return this;
    }

    public SimQueue on(String... nodeGroups) {
        groups.addAll(List.of(nodeGroups));
        return this;
    }

    public SimQueue under(String name) {
        parent = name;
        return this;
    }

    public SimQueue state(String value) {
        state = value;
        return this;
    }

    public SimQueue deserves(String resource, long amount) {
        deserved.put(resource, amount);
        return this;
    }

    public SimQueue unreclaimable() {
        reclaimable = false;
        return this;
    }

    public SimQueue fifo() {
        strategy = "fifo";
        return this;
    }

    public SimQueue annotated(String key, String value) {
        annotations.put(key, value);
        return this;
    }
}
