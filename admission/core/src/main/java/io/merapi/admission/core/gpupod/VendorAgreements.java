package io.merapi.admission.core.gpupod;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;

/**
 * The vendors that replicas of admission have lately chosen for new groups. They are the annotations of one Lease, so
 * that the API server decides which of two simultaneous choices came first. An entry is needed only until every
 * replica's watch has shown the group's first pod.
 */
public record VendorAgreements(Map<String, String> annotations) {
    private static final String PREFIX = "gpu-vendor.merapi.io/";
    private static final Duration LIFETIME = Duration.ofSeconds(15);

    /** Keeps the annotations within the API server's limit of 256 KiB. */
    private static final int MAX_ENTRIES = 1_000;

    public static VendorAgreements of(JsonNode lease) {
        var annotations = new TreeMap<String, String>();
        FieldPath.ANNOTATIONS.valueIn(lease).forEachEntry((key, value) -> {
            if (key.startsWith(PREFIX)) {
                annotations.put(key, value.asText());
            }
        });
        return new VendorAgreements(annotations);
    }

    public Optional<String> vendorOf(String group, Instant now) {
        return Optional.ofNullable(annotations.get(keyOf(group)))
                .filter(entry -> endOf(entry).isAfter(now))
                .map(entry -> entry.substring(entry.indexOf(' ') + 1));
    }

    /** A merge patch of the annotations, which adds the group and removes the entries that have ended. */
    public ObjectNode patchToAdd(String group, String vendor, Instant now) {
        ObjectNode patch = Json.object();
        annotations.entrySet().stream()
                .filter(entry -> annotations.size() >= MAX_ENTRIES
                        || !endOf(entry.getValue()).isAfter(now))
                .forEach(entry -> patch.putNull(entry.getKey()));
        return patch.put(keyOf(group), WireValues.formatTime(now.plus(LIFETIME)) + " " + vendor);
    }

    private static Instant endOf(String entry) {
        return WireValues.timeOrEpoch(entry.substring(0, Math.max(0, entry.indexOf(' '))));
    }

    /** A group's namespace and name can be too long for a key. */
    private static String keyOf(String group) {
        return PREFIX + UUID.nameUUIDFromBytes(group.getBytes(StandardCharsets.UTF_8));
    }
}
