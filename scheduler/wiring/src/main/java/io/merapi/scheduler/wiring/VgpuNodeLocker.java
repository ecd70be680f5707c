package io.merapi.scheduler.wiring;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Backoff;
import io.merapi.api.Json;
import io.merapi.api.Times;
import io.merapi.api.WireValues;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Consumer;

/**
 * Takes a node's vGPU lock before a Binding. The lock keeps out other schedulers that follow Volcano's contract, and the
 * device plugin removes it. The core already binds one vGPU pod to a node at a time, so a lock that Merapi took never
 * holds Merapi up, even one that a crash left behind.
 */
record VgpuNodeLocker(Writer writer, InstantSource clock) {
    private static final Duration LIFETIME = Duration.ofMinutes(5);
    private static final int MAX_ATTEMPTS = 5;
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(2));

    /** The write that starts it. {@code binding} follows once the node is locked, or else {@code onFailure}. */
    Write lockThen(Write binding, String node, Consumer<String> onFailure) {
        return new Attempt(this, binding, node, onFailure, 1).read();
    }

    /** Its writes have the key of the Binding, so the pod's deletion cancels them too. */
    private record Attempt(VgpuNodeLocker locker, Write binding, String node, Consumer<String> onFailure, int number) {
        Write read() {
            return write(Request.get(path()), reply -> {
                JsonNode metadata = reply.as(JsonNode.class).path("metadata");
                String lock =
                        metadata.path("annotations").path(VgpuKeys.NODE_LOCK).asText("");
                if (lock.equals(metadata.path("annotations")
                                .path(VgpuKeys.OWN_NODE_LOCK)
                                .asText(""))
                        || hasLapsed(lock)) {
                    locker.writer.submit(lock(metadata.path("resourceVersion").asText()));
                } else {
                    retry("another scheduler has locked node " + node + " with the annotation " + VgpuKeys.NODE_LOCK);
                }
            });
        }

        /** A time that is unreadable, or far ahead, would never lapse, so it counts as no lock. */
        private boolean hasLapsed(String lock) {
            Instant taken = Times.parse(lock);
            return taken == null
                    || Duration.between(taken, locker.clock.instant()).abs().compareTo(LIFETIME) > 0;
        }

        private Write lock(String resourceVersion) {
            String now = WireValues.formatTime(locker.clock.instant());
            ObjectNode patch = Json.object();
            patch.putObject("metadata")
                    .put("resourceVersion", resourceVersion)
                    .putObject("annotations")
                    .put(VgpuKeys.NODE_LOCK, now)
                    .put(VgpuKeys.OWN_NODE_LOCK, now);
            return write(Request.mergePatch(path(), patch), _ -> locker.writer.submit(binding));
        }

        /** The status subresource accepts annotations, and gives no right to change the node's spec. */
        private String path() {
            return ApiPath.of(Node.class, null, node) + "/status";
        }

        private Write write(Request request, Consumer<Reply> onSuccess) {
            return new Write(binding.lane(), binding.owner(), binding.key(), () -> request, reply -> {
                if (reply.ok()) {
                    onSuccess.accept(reply);
                } else {
                    retry("node " + node + " could not be locked: " + reply.message());
                }
            });
        }

        private void retry(String cause) {
            if (number == MAX_ATTEMPTS) {
                onFailure.accept(cause);
            } else {
                locker.writer.submitAfter(
                        RETRY.after(number), new Attempt(locker, binding, node, onFailure, number + 1).read());
            }
        }
    }
}
