package io.merapi.api.gpu;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** The nodes and devices of a GpuKind, as the scheduler has counted them. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record GpuKindStatus(
        @JsonPropertyDescription("The number of nodes that have this kind of GPU.")
        int nodes,

        @JsonPropertyDescription("The number of devices on the nodes that have this kind of GPU.")
        int gpus,

        @JsonPropertyDescription(
                "The memory of one whole device, which is the most that a pod can ask for. It is absent if neither"
                        + " the spec nor a node label gives the memory.")
        @Nullable
        String memory,

        @JsonPropertyDescription("The most pods that can use one device together. It is absent if that is 1.") @Nullable
        Integer sharedBy) {}
