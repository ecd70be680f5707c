package io.merapi.cli.usage;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code usage} prints. Each map has, by resource, cores, GPUs, GiB or devices multiplied by hours.
 *
 * @param since the first day, in UTC
 * @param until the last day
 * @param through the latest time up to which a record of these days counts, or null if there is none
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record UsageReport(
        String since, String until, @Nullable String through, List<Row> rows, Map<String, Double> totalHours) {
    /**
     * A field that the report is not grouped by is null.
     *
     * @param user empty for the users who are not recorded by name
     * @param decayedHours the figure by which fair share orders, as of now. A day has none
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Row(
            @Nullable String day,
            @Nullable String queue,
            @Nullable String user,
            Map<String, Double> hours,
            @Nullable Map<String, Double> decayedHours) {}
}
