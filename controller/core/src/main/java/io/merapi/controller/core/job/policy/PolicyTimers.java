package io.merapi.controller.core.job.policy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.merapi.api.IndexRanges;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobEvent;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The running timeouts of a job's policies. They are stored in the same status write as the pod result or deletion that
 * started them, so a crash loses none.
 */
public final class PolicyTimers {
    /** In status.controlledResources. Stored jobs depend on its spelling and its format. */
    public static final String KEY = "merapi.io/timers";

    /** {@code task} is empty for an event of the whole job. */
    public record PolicyTimer(JobEvent event, Action action, String task, Instant due) {}

    /** For each timer, the indexes of the pods that started it. */
    private final Map<PolicyTimer, BitSet> timers = new LinkedHashMap<>();

    /** Reads the stored timers, and skips malformed entries. */
    public PolicyTimers(Map<String, String> controlledResources) {
        for (JsonNode entry : entries(controlledResources.get(KEY))) {
            JobEvent.of(entry.path("event").asText())
                    .ifPresent(event -> Action.of(entry.path("action").asText())
                            .ifPresent(action -> timers.put(
                                    new PolicyTimer(
                                            event,
                                            action,
                                            entry.path("task").asText(),
                                            WireValues.timeOrEpoch(
                                                    entry.path("due").asText())),
                                    IndexRanges.parse(entry.path("pods").asText(), ResolvedJobSpec.MAX_PODS))));
        }
    }

    private static Iterable<JsonNode> entries(@Nullable String text) {
        try {
            return text == null ? List.of() : Json.MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            return List.of();
        }
    }

    /**
     * The due time is rounded up to a second, or to a hundredth of a long timeout. Pods that fail together then share
     * one entry.
     */
    void start(PolicyEvent policyEvent, Action action, Instant now, Duration timeout) {
        long grainMillis = Math.max(1, timeout.toSeconds() / 100) * 1000;
        Instant rounded =
                Instant.ofEpochMilli(Math.ceilDiv(now.plus(timeout).toEpochMilli(), grainMillis) * grainMillis);
        timers.computeIfAbsent(
                        new PolicyTimer(policyEvent.type(), action, policyEvent.task(), rounded), _ -> new BitSet())
                .set(policyEvent.index());
    }

    /**
     * Whether a timer already runs for this event. An event of a task or of the whole job has one timer, whichever pod
     * caused it.
     */
    boolean covers(PolicyEvent policyEvent) {
        return timers.entrySet().stream()
                .anyMatch(entry -> entry.getKey().event() == policyEvent.type()
                        && entry.getKey().task().equals(policyEvent.task())
                        && (!policyEvent.isOfOnePod() || entry.getValue().get(policyEvent.index())));
    }

    void retainIf(Predicate<PolicyEvent> stillHolds) {
        timers.forEach((timer, pods) -> pods.stream()
                .boxed()
                .toList()
                .forEach(index -> pods.set(index, stillHolds.test(eventOf(timer, index)))));
        timers.values().removeIf(BitSet::isEmpty);
    }

    void drop(Action action) {
        timers.keySet().removeIf(timer -> timer.action() == action);
    }

    List<TriggeredAction> due(Instant now) {
        return timers.entrySet().stream()
                .filter(entry -> !entry.getKey().due().isAfter(now))
                .flatMap(entry -> entry.getValue().stream()
                        .mapToObj(
                                index -> new TriggeredAction(entry.getKey().action(), eventOf(entry.getKey(), index))))
                .toList();
    }

    private static PolicyEvent eventOf(PolicyTimer timer, int index) {
        return new PolicyEvent(timer.event(), timer.task(), index, List.of(), timer.due());
    }

    public Optional<PolicyTimer> next() {
        return timers.keySet().stream().min(Comparator.comparing(PolicyTimer::due));
    }

    public void writeTo(Map<String, String> controlledResources) {
        ArrayNode entries = Json.MAPPER.createArrayNode();
        timers.forEach((timer, pods) -> entries.addObject()
                .put("event", timer.event().wire())
                .put("action", timer.action().wire())
                .put("task", timer.task())
                .put("pods", IndexRanges.format(pods))
                .put("due", WireValues.formatTime(timer.due())));
        controlledResources.compute(KEY, (_, _) -> entries.isEmpty() ? null : entries.toString());
    }
}
