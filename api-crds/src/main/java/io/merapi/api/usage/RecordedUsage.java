package io.merapi.api.usage;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Times;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What can be read of a UsageRecord. A damaged row is left out, and so harms no other.
 *
 * @param through null if nothing can be read
 * @param rows each has at most one amount for each of the {@code resources}
 * @param damage the first fault that was found, or empty
 */
public record RecordedUsage(
        @Nullable Instant through, List<String> resources, Map<UsageKey, double[]> rows, String damage) {
    /** The CPU that pods have on nodes without GPUs. It is a part of the resource cpu. */
    public static final String CPU_WITHOUT_GPUS = "merapi.io/cpu-without-gpus";

    public static final int MAX_RESOURCES = 128;

    /** Far more than any cluster can use, and small enough for sums never to overflow. */
    private static final double MAX_AMOUNT = 1e30;

    public static RecordedUsage of(@Nullable UsageRecordSpec spec) {
        Instant through = spec == null ? null : Times.parse(spec.through());
        if (spec == null || through == null) {
            return unreadable("spec.through is not a time");
        }
        List<String> resources = requireNonNullElse(spec.resources(), List.of());
        if (resources.size() > MAX_RESOURCES
                || resources.stream().anyMatch(Objects::isNull)
                || Set.copyOf(resources).size() < resources.size()) {
            return unreadable("spec.resources is not a list of at most " + MAX_RESOURCES + " different names");
        }
        Map<UsageKey, double[]> rows = new TreeMap<>();
        String damage = "";
        for (UsageRecordSpec.QueueAmounts queue :
                requireNonNullElse(spec.queues(), List.<UsageRecordSpec.QueueAmounts>of())) {
            String fault = read(queue, resources.size(), rows);
            damage = damage.isEmpty() ? fault : damage;
        }
        return new RecordedUsage(through, List.copyOf(resources), rows, damage);
    }

    /** Whether the record has the whole of its day, so that it never changes again. */
    public boolean isFinal(UsageRecordName name) {
        return through != null && !through.isBefore(name.end());
    }

    public RecordedUsage withoutRows() {
        return new RecordedUsage(through, List.of(), Map.of(), damage);
    }

    private static RecordedUsage unreadable(String damage) {
        return new RecordedUsage(null, List.of(), Map.of(), damage);
    }

    /** Returns the fault, or empty. */
    private static String read(UsageRecordSpec.@Nullable QueueAmounts queue, int width, Map<UsageKey, double[]> rows) {
        String name = queue == null ? "" : WireValues.textOr(queue.name(), "");
        if (queue == null || name.isEmpty()) {
            return "a queue has no name";
        }
        Map<String, List<Double>> users = new TreeMap<>(WireValues.mapOrEmpty(queue.users()));
        if (queue.others() != null) {
            users.put("", queue.others());
        }
        String fault = "";
        for (var user : users.entrySet()) {
            List<Double> amounts = user.getValue();
            if (amounts != null && amounts.size() <= width && amounts.stream().allMatch(RecordedUsage::isAmount)) {
                rows.put(
                        new UsageKey(name, user.getKey()),
                        amounts.stream().mapToDouble(Double::doubleValue).toArray());
            } else {
                fault = "the queue " + WireValues.quote(name) + " has amounts that are out of range, or too many";
            }
        }
        return fault;
    }

    private static boolean isAmount(@Nullable Double amount) {
        return amount != null && amount >= 0 && amount <= MAX_AMOUNT;
    }
}
