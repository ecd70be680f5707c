package io.merapi.scheduler.scenario;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodSelector;
import io.merapi.scheduler.facts.Spread;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/** Stands in for bugs of the scheduler, with facts that no reader would produce. Each makes it throw at another step. */
public final class Defects {
    /** It throws, and is about no object. */
    static final Change GLITCH = new Change.GroupRead(null, 0, null);

    private static final Duration FOREVER = Duration.ofSeconds(Long.MAX_VALUE);

    private Defects() {}

    public static UnaryOperator<Change> onApply(String gang) {
        return ofGroup(gang, group -> with(group, "terms.minResources", Collections.singletonMap("cpu", null)));
    }

    public static UnaryOperator<Change> onReview(String gang) {
        return ofGroup(gang, group -> with(group, "terms.conduct", null));
    }

    public static UnaryOperator<Change> onPlacement(String gang) {
        var keyless = new Spread(true, new PodSelector(List.of()), true, null, 1, 1, true, true);
        return ofPods(gang, pod -> with(pod, "ties.spreads", List.of(keyless)));
    }

    /** As a bound pod is warned that it names another scheduler. */
    public static UnaryOperator<Change> onReport(String gang) {
        return ofPods(
                gang,
                pod -> pod.node().isEmpty() ? pod : with(with(pod, "otherScheduler", "other"), "created", Instant.MAX));
    }

    /** Under the cdp plugin, as the gang is considered as a victim. */
    public static UnaryOperator<Change> onEviction(String gang) {
        return ofPods(gang, pod -> with(pod, "tenure.cooldown", FOREVER));
    }

    public static UnaryOperator<Change> ofNode(String name) {
        return change -> change instanceof NodeFacts node && node.name().equals(name)
                ? with(node, "taints", Collections.singletonList(null))
                : change;
    }

    private static UnaryOperator<Change> ofGroup(String gang, UnaryOperator<GroupFacts> defect) {
        return change ->
                change instanceof GroupFacts group && group.ref().name().equals(gang) ? defect.apply(group) : change;
    }

    private static UnaryOperator<Change> ofPods(String gang, UnaryOperator<PodFacts> defect) {
        return change -> change instanceof PodFacts pod && pod.group().equals(gang) ? defect.apply(pod) : change;
    }

    /** A copy of the record with another value at this path of components. */
    @SuppressWarnings("unchecked")
    private static <R extends Record> R with(R original, String path, Object value) {
        String[] steps = path.split("\\.", 2);
        RecordComponent[] components = original.getClass().getRecordComponents();
        Class<?>[] types = new Class<?>[components.length];
        Object[] values = new Object[components.length];
        try {
            for (int position = 0; position < components.length; position++) {
                types[position] = components[position].getType();
                values[position] = components[position].getAccessor().invoke(original);
                if (components[position].getName().equals(steps[0])) {
                    values[position] = steps.length == 1 ? value : with((Record) values[position], steps[1], value);
                }
            }
            Constructor<?> canonical = original.getClass().getConstructor(types);
            return (R) canonical.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(path, e);
        }
    }
}
