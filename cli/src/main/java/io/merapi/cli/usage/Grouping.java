package io.merapi.cli.usage;

import org.jspecify.annotations.Nullable;

/** The values of --by, in the order of their columns. */
enum Grouping {
    DAY,
    QUEUE,
    USER;

    @Nullable
    String of(UsageReport.Row row) {
        return switch (this) {
            case DAY -> row.day();
            case QUEUE -> row.queue();
            case USER -> row.user();
        };
    }
}
