package io.merapi.scheduler.facts.podgroup;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Times;
import io.merapi.api.WireValues;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The PodGroup annotation that records the minimum and the priority that the gang had when its pods were bound. The
 * spec and the priority class may change while no scheduler runs, and a new scheduler could not otherwise tell.
 *
 * @param laterPods how many pods a vcjob's minimum will gain from tasks that depend on other tasks
 * @param priority null if the gang has no priority class
 * @param since when the run began, which its pods no longer show once all have been replaced. Null unless a
 *     QueuePolicy protects the start of a run
 */
public record StartedWithAnnotation(
        int minMember,
        Map<String, Integer> minTaskMember,
        int laterPods,
        @Nullable Priority priority,
        @Nullable Instant since) {
    public StartedWithAnnotation {
        since = since == null ? null : Times.clamp(since).truncatedTo(ChronoUnit.SECONDS);
    }

    /**
     * The gang's priority. {@code className} is as in the group's spec, so it is empty for the global default class.
     */
    public record Priority(String className, int value) {}

    static @Nullable StartedWithAnnotation of(@Nullable String annotation) {
        if (annotation == null) {
            return null;
        }
        JsonNode json = AnnotationParser.json(annotation);
        var roles = new TreeMap<String, Integer>();
        json.path("minTaskMember").forEachEntry((role, pods) -> roles.put(role, Math.max(0, pods.asInt())));
        int minMember = json.path("minMember").asInt();
        return minMember <= 0
                ? null
                : new StartedWithAnnotation(
                        minMember,
                        roles,
                        Math.max(0, json.path("laterPods").asInt()),
                        json.path("priority").isInt()
                                ? new Priority(
                                        json.path("priorityClassName").asText(),
                                        json.path("priority").asInt())
                                : null,
                        AnnotationParser.time(json.path("since").asText()));
    }

    public String toAnnotation() {
        ObjectNode json = Json.object().put("minMember", minMember);
        minTaskMember.forEach(
                (role, pods) -> json.withObjectProperty("minTaskMember").put(role, pods));
        if (laterPods > 0) {
            json.put("laterPods", laterPods);
        }
        if (priority != null) {
            json.put("priorityClassName", priority.className()).put("priority", priority.value());
        }
        if (since != null) {
            json.put("since", WireValues.formatTime(since));
        }
        return Json.text(json);
    }
}
