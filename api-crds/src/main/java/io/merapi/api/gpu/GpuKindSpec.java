package io.merapi.api.gpu;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.merapi.api.Json;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuResources;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Selects the nodes that have a model of accelerator, and says what a pod needs to use it. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record GpuKindSpec(
        @JsonPropertyDescription("The resource that the vendor's device plugin offers, such as amd.com/gpu.")
        @Required
        @Size(max = 317)
        @Pattern("^([a-z0-9-]+\\.)+[a-z0-9-]+/[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$")
        String resourceName,

        @JsonPropertyDescription(
                "The labels of the nodes that have this kind of GPU. If unset, every node that offers the"
                        + " resource has it.")
        Map<String, String> nodeSelector,

        @JsonPropertyDescription("The memory of one device. If unset, it is read from the vendor's node labels.")
        @Nullable
        Quantity memory,

        @JsonPropertyDescription(
                "Whether the GPU uses the node's own memory. If true, the GPU memory that a pod asks for is"
                        + " added to the pod's memory request. Leave it unset for memory that the firmware sets aside,"
                        + " which the node's memory does not include.")
        boolean unifiedMemory,

        @JsonPropertyDescription(
                "How many units of the resource stand for one device, if the device plugin shares devices. If"
                        + " unset, it is read from the vendor's node labels, or else is 1.")
        @Min(1)
        @Max(1000)
        @Nullable
        Integer sharedBy,

        @JsonPropertyDescription("Tolerations to add to the pods that get this kind of GPU.")
        List<Toleration> tolerations,

        @JsonPropertyDescription(
                "The RuntimeClass for the pods that get this kind of GPU, unless their template names one.")
        @Nullable
        String runtimeClassName,

        @JsonProperty("vendor")
        @JsonPropertyDescription(
                "The vendor, such as amd, which selects a pod's image and variables. If unset, it is the owner of"
                        + " the resource's domain. Set it for a generic device plugin.")
        @Size(max = 40)
        @Pattern(Names.LABEL)
        @Nullable
        String declaredVendor) {

    public GpuKindSpec {
        resourceName = WireValues.textOr(resourceName, "");
        nodeSelector = WireValues.mapOrEmpty(nodeSelector);
        tolerations = WireValues.listOrEmpty(tolerations);
        // Quantity's own equals and hashCode throw on 1e1.5 and never end on 1e999999999, which the schema allows.
        memory = bytes(memory) == 0 ? null : memory;
    }

    /** The vendor that the spec states, or else that of its resource. */
    public String vendor() {
        return WireValues.textOr(declaredVendor, describesVgpus() ? "nvidia" : vendorOf(resourceName));
    }

    /** Whether it describes the cards of Volcano's vGPU device plugin. */
    boolean describesVgpus() {
        return resourceName.equals(VgpuResources.DEFAULT.number());
    }

    /** The owner of the resource's domain: "intel" for gpu.intel.com/xe. */
    public static String vendorOf(String resourceName) {
        List<String> labels =
                WireValues.splitList(resourceName.substring(0, Math.max(0, resourceName.indexOf('/'))), "\\.");
        return labels.size() < 2 ? "" : labels.get(labels.size() - 2);
    }

    /** A digest of the spec, which changes when the spec is edited. */
    public String revision() {
        return Integer.toHexString(Json.text(this).hashCode());
    }

    /** Returns 0 if the memory is unset or invalid. */
    long declaredMemoryBytes() {
        return bytes(memory);
    }

    private static long bytes(@Nullable Quantity memory) {
        try {
            return memory == null ? 0 : Math.max(0, Quantities.amount(Quantities.MEMORY, memory));
        } catch (IllegalArgumentException e) {
            return 0;
        }
    }
}
