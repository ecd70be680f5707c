package io.merapi.api.usage;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The content of a UsageRecord. It is a table, so that the names of resources are not repeated for each user. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public record UsageRecordSpec(
        @JsonPropertyDescription("The time up to which use is counted, in RFC 3339.") @Nullable
        String through,

        @JsonPropertyDescription("The half-life of a decayed figure, such as 168h. It is absent from a day's totals.")
        @Nullable
        String halfLife,

        @JsonPropertyDescription(
                "The resources, in the order of each list of amounts. An amount is in cores, GPUs, GiB or devices,"
                        + " multiplied by seconds. Zeros at the end of a list are left out.")
        @Nullable
        List<String> resources,

        @JsonPropertyDescription("The use in each queue, without that in the queues below it.") @Nullable
        List<QueueAmounts> queues) {

    /** The use in one queue. Its total is the sum of {@code users} and {@code others}. */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record QueueAmounts(
            @JsonPropertyDescription("The name of the queue.") @Nullable
            String name,

            @JsonPropertyDescription("The amounts of each user.") @Nullable
            Map<String, List<Double>> users,

            @JsonPropertyDescription("The summed amounts of the users whose names did not fit in the record.") @Nullable
            List<Double> others) {}
}
