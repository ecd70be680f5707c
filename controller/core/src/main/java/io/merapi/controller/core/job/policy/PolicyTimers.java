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

/** The policies that wait out their timeout. They are stored with the result or loss that started them, so none is missed. */
public final class PolicyTimers {
    /** In status.controlledResources. Stored jobs depend on its spelling and its format. */
    public static final String KEY = "merapi.io/timers";

    /** {@code task} is empty for an event of the whole job. */
    public record PolicyTimer(JobEvent event, Action action, String task, Instant due) {}

    /** With the indexes of the pods that started each. */
    private final Map<PolicyTimer, BitSet> timers = new LinkedHashMap<>();

    /** What cannot be read is left out. */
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

    /** The end is rounded up, to a second or a hundredth of the timeout, so that the entries are few however many pods fail. */
    void start(PolicyEvent policyEvent, Action action, Instant now, Duration timeout) {
        long grainMillis = Math.max(1, timeout.toSeconds() / 100) * 1000;
        Instant rounded =
                Instant.ofEpochMilli(Math.ceilDiv(now.plus(timeout).toEpochMilli(), grainMillis) * grainMillis);
        timers.computeIfAbsent(
                        new PolicyTimer(policyEvent.type(), action, policyEvent.task(), rounded), _ -> new BitSet())
                .set(policyEvent.index());
    }

    /** An event of a task or of the job has one timer, whichever pod it names. */
    boolean covers(PolicyEvent policyEvent) {
        return timers.entrySet().stream()
                .anyMatch(entry -> entry.getKey().event() == policyEvent.type()
                        && entry.getKey().task().equals(policyEvent.task())
                        && (!policyEvent.isOfOnePod() || entry.getValue().get(policyEvent.index())));
    }

    void retainIf(Predicate<PolicyEvent> stillHolds) {
        timers.forEach((policyTimer, pods) -> pods.stream()
                .boxed()
                .toList()
                .forEach(index -> pods.set(index, stillHolds.test(eventOf(policyTimer, index)))));
        timers.values().removeIf(BitSet::isEmpty);
    }

    void drop(Action action) {
        timers.keySet().removeIf(policyTimer -> policyTimer.action() == action);
    }

    List<TriggeredAction> due(Instant now) {
        return timers.entrySet().stream()
                .filter(entry -> !entry.getKey().due().isAfter(now))
                .flatMap(entry -> entry.getValue().stream()
                        .mapToObj(
                                index -> new TriggeredAction(entry.getKey().action(), eventOf(entry.getKey(), index))))
                .toList();
    }

    private static PolicyEvent eventOf(PolicyTimer policyTimer, int index) {
        return new PolicyEvent(policyTimer.event(), policyTimer.task(), index, List.of(), policyTimer.due());
    }

    public Optional<PolicyTimer> next() {
        return timers.keySet().stream().min(Comparator.comparing(PolicyTimer::due));
    }

    public void writeTo(Map<String, String> controlledResources) {
        ArrayNode entries = Json.MAPPER.createArrayNode();
        timers.forEach((policyTimer, pods) -> entries.addObject()
                .put("event", policyTimer.event().wire())
                .put("action", policyTimer.action().wire())
                .put("task", policyTimer.task())
                .put("pods", IndexRanges.format(pods))
                .put("due", WireValues.formatTime(policyTimer.due())));
        controlledResources.compute(KEY, (_, _) -> entries.isEmpty() ? null : entries.toString());
    }
}
