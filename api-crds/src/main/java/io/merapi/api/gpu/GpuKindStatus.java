package io.merapi.api.gpu;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** The nodes and devices of a GpuKind, as the scheduler has counted them. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record GpuKindStatus(
        @JsonPropertyDescription("Nodes that have this kind.")
        int nodes,

        @JsonPropertyDescription("Devices on those nodes.") int gpus,

        @JsonPropertyDescription(
                "Memory that a pod can count on for each GPU. Absent if neither the spec nor a label says.")
        @Nullable
        String memory) {}
