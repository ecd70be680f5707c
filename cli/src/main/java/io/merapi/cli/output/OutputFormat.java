package io.merapi.cli.output;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag -o, and the formatting of durations and objects in kubectl's style. */
public final class OutputFormat {
    /** The values of -o. */
    enum FormatName {
        JSON,
        YAML,
        WIDE
    }

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            description = "The output format: json, yaml, or wide for a table with more detail.")
    @Nullable
    FormatName choice;

    public boolean isWide() {
        return choice == FormatName.WIDE;
    }

    public void print(Terminal terminal, Object data, Runnable printText) {
        if (choice == FormatName.JSON) {
            terminal.json(data);
        } else if (choice == FormatName.YAML) {
            terminal.yaml(data);
        } else {
            printText.run();
        }
    }

    /** Formats a duration as kubectl shows an age, such as 90s, 5m30s or 3d. */
    public static String duration(long seconds) {
        if (seconds < 120) {
            return Math.max(0, seconds) + "s";
        }
        if (seconds < 3 * 3_600) {
            return seconds / 60 + "m" + (seconds < 600 && seconds % 60 > 0 ? seconds % 60 + "s" : "");
        }
        return seconds < 48 * 3_600
                ? seconds / 3_600 + "h"
                        + (seconds < 8 * 3_600 && seconds % 3_600 >= 60 ? seconds % 3_600 / 60 + "m" : "")
                : seconds / 86_400 + "d";
    }

    public static String age(String time, Instant now) {
        return duration(Duration.between(WireValues.timeOrEpoch(time), now).toSeconds());
    }

    public static ObjectNode asList(Stream<StoredObject> objects) {
        ObjectNode list = Json.object().put("apiVersion", "v1").put("kind", "List");
        list.putArray("items")
                .addAll(objects.map(OutputFormat::withoutManagedFields).toList());
        return list;
    }

    /** kubectl leaves managedFields out of what it prints, too. */
    public static ObjectNode withoutManagedFields(StoredObject object) {
        ObjectNode copy = object.json().deepCopy();
        copy.withObjectProperty("metadata").remove("managedFields");
        return copy;
    }
}
