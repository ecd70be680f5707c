package io.merapi.cli.files;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Wire;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A saved snapshot: a header, and then the objects. Users keep these files, so the header's fields only ever grow. */
public final class SnapshotFile {
    private static final String HEADER = "cli.merapi.io/v1";

    private SnapshotFile() {}

    /** The objects to write. */
    public static List<ObjectNode> of(Snapshot snapshot) {
        ObjectNode header = Json.object()
                .put("apiVersion", HEADER)
                .put("kind", "Snapshot")
                .put("takenAt", Wire.time(snapshot.time()))
                .put("schedulerConf", snapshot.setup().conf());
        snapshot.setup().schedulerNames().forEach(header.putArray("schedulerNames")::add);
        return Stream.concat(Stream.of(header), snapshot.all().stream().map(Item::json))
                .toList();
    }

    /** The snapshot that this document begins, as yet without objects. */
    public static Optional<Snapshot> begunBy(Document document) {
        JsonNode header = document.json();
        String version = header.path("apiVersion").asText();
        if (!version.startsWith("cli.merapi.io/")) {
            return Optional.empty();
        }
        if (!version.equals(HEADER)) {
            throw document.fault(
                    "/apiVersion", "a snapshot of version " + Wire.quote(version) + " needs a newer Merapi");
        }
        var setup = new Snapshot.Setup(
                header.path("schedulerNames")
                        .valueStream()
                        .map(JsonNode::asText)
                        .toList(),
                header.path("schedulerConf").asText());
        Instant time = Wire.instant(header.path("takenAt").asText());
        if (setup.schedulerNames().isEmpty() || time.equals(Instant.EPOCH)) {
            throw document.fault("", "a snapshot needs schedulerNames, and a time in takenAt");
        }
        try {
            SchedulerConfig.parse(setup.conf());
        } catch (ConfigException e) {
            throw document.fault("/schedulerConf", "schedulerConf: " + e.getMessage());
        }
        return Optional.of(new Snapshot(time, setup, List.of()));
    }
}
