package io.merapi.api.placement;

import io.fabric8.kubernetes.api.model.Taint;
import io.merapi.api.WireValues;

/** A node's taint, without the time at which it was added. */
public record NodeTaint(String key, String value, String effect) {
    public static final NodeTaint CORDONED = new NodeTaint("node.kubernetes.io/unschedulable", "", "NoSchedule");
    public static final NodeTaint NOT_READY = new NodeTaint("node.kubernetes.io/not-ready", "", "NoSchedule");

    public static final NodeTaint UNREACHABLE = new NodeTaint("node.kubernetes.io/unreachable", "", "NoSchedule");

    public static NodeTaint of(Taint taint) {
        return new NodeTaint(taint.getKey(), WireValues.textOr(taint.getValue(), ""), taint.getEffect());
    }

    public boolean isHard() {
        return !effect.equals("PreferNoSchedule");
    }

    public boolean meansOutOfService() {
        return equals(CORDONED) || equals(NOT_READY);
    }

    @Override
    public String toString() {
        return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect;
    }
}
