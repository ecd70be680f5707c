package io.merapi.api.nodereservation;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** The state of a NodeReservation, as the scheduler sees it. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record NodeReservationStatus(
        @JsonPropertyDescription(
                "Scheduled, then Draining from assumedRunTime before the start, then Active, then Ended. It is"
                        + " Invalid, and has no effect, if the spec cannot be read.")
        @Nullable
        String phase,

        @JsonPropertyDescription("When it ends.") @Nullable String end,

        @JsonPropertyDescription("The number of nodes that it selects. It is 0 once it has ended.")
        int nodes,

        @JsonPropertyDescription(
                "While it is Active, the number of Merapi's pods that still run on the nodes and are not of its"
                        + " queues.")
        int remainingPods,

        @JsonPropertyDescription("What needs attention, such as a queue that does not exist.") @Nullable
        String message) {}
