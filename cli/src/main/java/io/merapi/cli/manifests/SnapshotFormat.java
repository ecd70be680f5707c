package io.merapi.cli.manifests;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.ConfigException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The file format of a saved snapshot: a header, and then the objects. Users keep these files, so fields may be added
 * to the header but never removed.
 */
public final class SnapshotFormat {
    private static final String API_VERSION = "cli.merapi.io/v1";
    private static final String USAGE_LEFT_OUT = "usageLeftOutThrough";

    private SnapshotFormat() {}

    /** The header, followed by the objects. */
    public static List<ObjectNode> toObjects(ClusterSnapshot snapshot) {
        return toObjects(snapshot, null);
    }

    /** The header also says that the daily usage of that day and all earlier ones is missing, unless it is null. */
    public static List<ObjectNode> toObjects(ClusterSnapshot snapshot, @Nullable LocalDate usageLeftOutThrough) {
        ObjectNode header = Json.object()
                .put("apiVersion", API_VERSION)
                .put("kind", "Snapshot")
                .put("takenAt", WireValues.formatTime(snapshot.time()))
                .put("schedulerConf", snapshot.schedulerSettings().conf());
        snapshot.schedulerSettings().schedulerNames().forEach(header.putArray("schedulerNames")::add);
        VgpuResources vgpuResources = snapshot.schedulerSettings().vgpuResources();
        if (!vgpuResources.equals(VgpuResources.DEFAULT)) {
            header.put("vgpuDeviceConfig", vgpuResources.toYaml());
        }
        if (!snapshot.schedulerSettings().draApiServed()) {
            header.put("draApiServed", false);
        }
        if (usageLeftOutThrough != null) {
            header.put(USAGE_LEFT_OUT, usageLeftOutThrough.toString());
        }
        return Stream.concat(Stream.of(header), snapshot.all().stream().map(StoredObject::json))
                .toList();
    }

    /** If the document is a header, returns a snapshot with its time and settings, and no objects. */
    public static Optional<ClusterSnapshot> readHeader(ManifestDocument document) {
        JsonNode header = document.json();
        String version = header.path("apiVersion").asText();
        if (!version.startsWith("cli.merapi.io/")) {
            return Optional.empty();
        }
        if (!version.equals(API_VERSION)) {
            throw document.errorAt(
                    "/apiVersion", "a snapshot of version " + WireValues.quote(version) + " needs a newer Merapi");
        }
        var schedulerSettings = new ClusterSnapshot.SchedulerSettings(
                header.path("schedulerNames")
                        .valueStream()
                        .map(JsonNode::asText)
                        .toList(),
                header.path("schedulerConf").asText(),
                vgpuResources(document),
                header.path("draApiServed").asBoolean(true));
        Instant time = WireValues.timeOrEpoch(header.path("takenAt").asText());
        if (schedulerSettings.schedulerNames().isEmpty() || time.equals(Instant.EPOCH)) {
            throw document.errorAt("", "a snapshot needs schedulerNames, and a time in takenAt");
        }
        try {
            SchedulerConfigParser.parse(schedulerSettings.conf());
        } catch (ConfigException e) {
            throw document.errorAt("/schedulerConf", "schedulerConf: " + e.getMessage());
        }
        return Optional.of(new ClusterSnapshot(time, schedulerSettings, List.of()));
    }

    /** The latest day whose usage was left out of the snapshot, if any was. */
    public static Optional<LocalDate> usageLeftOutThrough(List<ManifestDocument> documents) {
        for (ManifestDocument document : documents) {
            JsonNode header = document.json();
            if (header.path("apiVersion").asText().equals(API_VERSION) && header.has(USAGE_LEFT_OUT)) {
                try {
                    return Optional.of(
                            LocalDate.parse(header.path(USAGE_LEFT_OUT).asText()));
                } catch (DateTimeParseException e) {
                    throw document.errorAt("/" + USAGE_LEFT_OUT, USAGE_LEFT_OUT + " is not a date such as 2026-03-01");
                }
            }
        }
        return Optional.empty();
    }

    private static VgpuResources vgpuResources(ManifestDocument header) {
        try {
            return VgpuResources.parse(header.json().path("vgpuDeviceConfig").asText());
        } catch (IllegalArgumentException e) {
            throw header.errorAt("/vgpuDeviceConfig", "vgpuDeviceConfig: " + e.getMessage());
        }
    }
}
