package io.merapi.cli.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of one pod. The dashboard gets it as JSON.
 *
 * @param status its phase, or a more exact word such as CrashLoopBackOff, as {@code kubectl get pods} has it
 * @param exitCode that of the first container that has failed, or else of any that has ended. For a container that has
 *     been restarted, that of its last run
 */
public record PodSummary(
        String name,
        String task,
        String node,
        String status,
        int restarts,
        @Nullable Integer exitCode,
        String created) {
    public static PodSummary of(StoredObject pod) {
        List<JsonNode> containers =
                pod.status().path("containerStatuses").valueStream().toList();
        // An init container that has completed says nothing about the pod.
        List<JsonNode> telling = Stream.concat(
                        pod.status()
                                .path("initContainerStatuses")
                                .valueStream()
                                .filter(container -> container
                                                .at("/state/terminated/exitCode")
                                                .asInt(-1)
                                        != 0),
                        containers.stream())
                .toList();
        List<JsonNode> failed = telling.stream()
                .filter(container -> exitCode(container).orElse(0) != 0)
                .toList();
        String phase = WireValues.textOr(pod.phase(), "Pending");
        String status = Stream.concat(failed.stream(), telling.stream())
                .flatMap(container -> container.path("state").findValuesAsText("reason").stream())
                .filter(reason -> !(reason.equals("Completed") && phase.equals("Running")))
                .findFirst()
                .orElse(phase);
        return new PodSummary(
                pod.name(),
                pod.annotation(Keys.TASK_SPEC),
                pod.nodeName(),
                pod.isTerminating() ? "Terminating" : WireValues.textOr(pod.text("/status/reason"), status),
                telling.stream()
                        .mapToInt(container -> container.path("restartCount").asInt())
                        .sum(),
                Stream.concat(failed.stream(), pod.isFinished() ? containers.stream() : Stream.empty())
                        .flatMap(container -> exitCode(container).stream())
                        .findFirst()
                        .orElse(null),
                pod.text("/metadata/creationTimestamp"));
    }

    private static Optional<Integer> exitCode(JsonNode container) {
        return Stream.of("/state/terminated/exitCode", "/lastState/terminated/exitCode")
                .map(container::at)
                .filter(JsonNode::isInt)
                .map(JsonNode::asInt)
                .findFirst();
    }
}
