package io.merapi.client.write;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds the writes that create Kubernetes events, reported by {@code component}. */
public record EventRecorder(String component) {
    private static final Logger LOG = LoggerFactory.getLogger(EventRecorder.class);
    private static final int MAX_MESSAGE = 1024;

    /** An event that has not been sent yet is replaced by a later one for the same object and reason. */
    public Write event(
            Class<? extends HasMetadata> kind,
            ObjectRef about,
            boolean warning,
            String reason,
            String message,
            Instant at) {
        return event(HasMetadata.getApiVersion(kind), HasMetadata.getKind(kind), about, warning, reason, message, at);
    }

    /** The same, for an object whose kind has no Java class. */
    public Write event(
            String apiVersion,
            String kind,
            ObjectRef about,
            boolean warning,
            String reason,
            String message,
            Instant at) {
        return new Write(
                Lane.EVENTS,
                about.namespace(),
                "event/" + about.uid() + "/" + reason,
                () -> {
                    ObjectNode event = Json.object()
                            .put("type", warning ? "Warning" : "Normal")
                            .put("reason", reason)
                            .put("message", WireValues.truncate(message, MAX_MESSAGE))
                            .put("count", 1)
                            .put("firstTimestamp", WireValues.formatTime(at))
                            .put("lastTimestamp", WireValues.formatTime(at))
                            .put("reportingComponent", component);
                    event.putObject("metadata").put("generateName", about.name() + "-");
                    event.putObject("source").put("component", component);
                    event.putObject("involvedObject")
                            .put("apiVersion", apiVersion)
                            .put("kind", kind)
                            .put("namespace", about.namespace())
                            .put("name", about.name())
                            .put("uid", about.uid());
                    return Request.post(
                            ApiPath.of(Event.class, WireValues.textOr(about.namespace(), "default")), event);
                },
                reply -> {
                    if (!reply.ok()) {
                        LOG.debug("The event {} on {} was lost: {}", reason, about, reply.message());
                    }
                });
    }
}
