package io.merapi.api.vgpu;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.BoundedYaml;
import io.merapi.api.Json;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The names of the vGPU resources, and the unit of their memory, as the device plugin's ConfigMap sets them.
 *
 * @param memoryFactor how many MiB one unit of memory is, in requests, in allocatable and in all annotations
 */
public record VgpuResources(String number, String memory, String percentage, String cores, int memoryFactor) {
    public static final VgpuResources DEFAULT = new VgpuResources(
            "volcano.sh/vgpu-number",
            "volcano.sh/vgpu-memory",
            "volcano.sh/vgpu-memory-percentage",
            "volcano.sh/vgpu-cores",
            1);

    public static final String CONFIG_MAP_NAMESPACE = "kube-system";
    public static final String CONFIG_MAP_NAME = "volcano-vgpu-device-config";

    /** The key in the device plugin's ConfigMap. */
    public static final String CONFIG_KEY = "device-config.yaml";

    private static final int MAX_ALIASES = 100;
    private static final int MAX_FACTOR = 1024;
    private static final Pattern EXTENDED_RESOURCE = Pattern.compile("[a-z0-9.-]{1,253}/[A-Za-z0-9._-]{1,63}");

    /**
     * Parses device-config.yaml. What it leaves out keeps its default. Throws {@link IllegalArgumentException} if it is
     * invalid.
     */
    public static VgpuResources parse(String yaml) {
        if (!(BoundedYaml.load(yaml, MAX_ALIASES) instanceof Map<?, ?> file
                && file.get("nvidia") instanceof Map<?, ?> nvidia)) {
            return DEFAULT;
        }
        var parsed = new VgpuResources(
                name(nvidia, "resourceCountName", DEFAULT.number),
                name(nvidia, "resourceMemoryName", DEFAULT.memory),
                name(nvidia, "resourceMemoryPercentageName", DEFAULT.percentage),
                name(nvidia, "resourceCoreName", DEFAULT.cores),
                factor(Objects.toString(nvidia.get("gpuMemoryFactor"), "1")));
        if (Set.copyOf(parsed.names()).size() < parsed.names().size()) {
            throw new IllegalArgumentException("the four resources under nvidia must have different names");
        }
        return parsed;
    }

    private static String name(Map<?, ?> nvidia, String key, String otherwise) {
        String name = WireValues.textOr(Objects.toString(nvidia.get(key), ""), otherwise);
        if (!EXTENDED_RESOURCE.matcher(name).matches() || Quantities.countsGpus(name)) {
            throw new IllegalArgumentException(
                    "nvidia." + key + " must be a name such as " + otherwise + ", not " + WireValues.quote(name));
        }
        return name;
    }

    private static int factor(String text) {
        int factor = Names.parseCanonicalInt(text);
        if (factor < 0 || factor > MAX_FACTOR) {
            throw new IllegalArgumentException(
                    "nvidia.gpuMemoryFactor must be from 1 to " + MAX_FACTOR + ", not " + WireValues.quote(text));
        }
        return Math.max(1, factor);
    }

    /** A device-config.yaml that holds only these settings. */
    public String toYaml() {
        ObjectNode file = Json.object();
        file.putObject("nvidia")
                .put("resourceCountName", number)
                .put("resourceMemoryName", memory)
                .put("resourceMemoryPercentageName", percentage)
                .put("resourceCoreName", cores)
                .put("gpuMemoryFactor", memoryFactor);
        return Json.text(file);
    }

    public List<String> names() {
        return List.of(number, memory, percentage, cores);
    }

    /** Whether these requests, which hold no zero, include any vGPU resource. */
    public boolean isAnyIn(Map<String, ?> requests) {
        return requests.containsKey(number)
                || requests.containsKey(memory)
                || requests.containsKey(percentage)
                || requests.containsKey(cores);
    }

    /** The bytes in so many units of a card's memory. */
    public long bytes(long units) {
        return (Math.min(units, Integer.MAX_VALUE) * memoryFactor) << 20;
    }
}
