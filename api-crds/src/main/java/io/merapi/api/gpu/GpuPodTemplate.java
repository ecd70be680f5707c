package io.merapi.api.gpu;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuResources;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A pod template that requests {@code merapi.io/gpu}. It parses the request, and rewrites the template for a chosen
 * GpuKind.
 */
public final class GpuPodTemplate {
    private static final List<String> RESOURCE_LISTS = List.of("limits", "requests");
    private static final List<String> OWN_RESOURCES = List.of(Keys.ANY_GPU, Keys.GPU_MEMORY);
    private static final int MAX_GPUS = 1024;

    private final ObjectNode template;
    private final int container;
    private final GpuRequest request;

    private GpuPodTemplate(ObjectNode template, int container) {
        this.template = template;
        this.container = container;
        JsonNode resources = containerIn(template).path("resources");
        String where = "container "
                + WireValues.quote(containerIn(template).path("name").asText());
        BigDecimal count = requestedAmount(resources, Keys.ANY_GPU);
        if (count.signum() <= 0
                || count.stripTrailingZeros().scale() > 0
                || count.compareTo(BigDecimal.valueOf(MAX_GPUS)) > 0) {
            throw new IllegalArgumentException(
                    where + " must ask for a whole number of " + Keys.ANY_GPU + ", from 1 to " + MAX_GPUS);
        }
        BigDecimal memory = requestedAmount(resources, Keys.GPU_MEMORY);
        if (memory.signum() < 0 || memory.toBigInteger().bitLength() > 50) {
            throw new IllegalArgumentException(where + " must ask for " + Keys.GPU_MEMORY + " from 0 to under 1Pi");
        }
        for (String list : RESOURCE_LISTS) {
            resources.path(list).forEachEntry((resource, _) -> {
                if (VendorLabels.isGpu(resource)
                        || VgpuResources.DEFAULT.names().contains(resource)) {
                    throw new IllegalArgumentException(where + " asks for both " + Keys.ANY_GPU + " and "
                            + WireValues.quote(resource) + "; keep one");
                }
            });
        }
        annotationsWithPrefix(Keys.GPU_IMAGE).forEach((vendorOrKind, image) -> {
            if (image.isBlank()) {
                throw new IllegalArgumentException(
                        "the annotation " + WireValues.quote(Keys.GPU_IMAGE + vendorOrKind) + " names no image");
            }
        });
        annotationsWithPrefix(Keys.GPU_ENV).keySet().stream()
                .filter(key -> !key.contains("."))
                .findFirst()
                .ifPresent(key -> {
                    throw new IllegalArgumentException("the annotation " + WireValues.quote(Keys.GPU_ENV + key)
                            + " must name a vendor or a kind and then a variable, as in " + Keys.GPU_ENV
                            + "amd.HIP_VISIBLE_DEVICES");
                });
        this.request = new GpuRequest(
                count.intValue(),
                memory.longValue(),
                WireValues.splitList(annotations(template).path(Keys.GPU_KINDS).textValue(), ",").stream()
                        .distinct()
                        .toList(),
                List.copyOf(annotationsWithPrefix(Keys.GPU_IMAGE).keySet()));
    }

    /**
     * Empty if the template requests no such GPU. Throws {@link IllegalArgumentException} if the request is invalid.
     */
    public static Optional<GpuPodTemplate> of(@Nullable JsonNode json) {
        if (!(json instanceof ObjectNode template)) {
            return Optional.empty();
        }
        JsonNode spec = template.path("spec");
        List<JsonNode> containers = spec.path("containers").isArray()
                ? spec.path("containers").valueStream().toList()
                : List.of();
        int[] gpuContainer = IntStream.range(0, containers.size())
                .filter(position -> requestsGpu(containers.get(position)))
                .toArray();
        if (gpuContainer.length > 1
                || requestsGpu(spec)
                || spec.path("initContainers").valueStream().anyMatch(GpuPodTemplate::requestsGpu)) {
            throw new IllegalArgumentException(
                    "only one container, and no init container, may ask for " + Keys.ANY_GPU);
        }
        return gpuContainer.length == 0 ? Optional.empty() : Optional.of(new GpuPodTemplate(template, gpuContainer[0]));
    }

    private static boolean requestsGpu(JsonNode holder) {
        JsonNode resources = holder.path("resources");
        return !resources.isMissingNode()
                && RESOURCE_LISTS.stream()
                        .anyMatch(list -> OWN_RESOURCES.stream().anyMatch(resources.path(list)::has));
    }

    private static BigDecimal requestedAmount(JsonNode resources, String resource) {
        List<BigDecimal> values = RESOURCE_LISTS.stream()
                .map(list -> resources.path(list).path(resource))
                .filter(value -> !value.isMissingNode())
                .map(value -> Quantities.parse(value.asText("0")))
                .toList();
        if (values.size() > 1 && values.getFirst().compareTo(values.getLast()) != 0) {
            throw new IllegalArgumentException("the request and the limit of " + resource + " must be equal");
        }
        return values.isEmpty() ? BigDecimal.ZERO : values.getFirst();
    }

    public GpuRequest request() {
        return request;
    }

    /** The vendors and GpuKinds that the template has an image or an environment variable for. */
    public Set<String> vendorsAndKindsNamed() {
        var named = new TreeSet<>(request.imagesFor());
        annotationsWithPrefix(Keys.GPU_ENV).keySet().forEach(key -> named.add(key.substring(0, key.indexOf('.'))));
        return named;
    }

    /**
     * The template without its GPU request. A container whose image depends on the GpuKind gets any one of those
     * images.
     */
    public ObjectNode withoutGpu() {
        ObjectNode withoutGpu = template.deepCopy();
        ObjectNode gpuContainer = containerIn(withoutGpu);
        for (String list : RESOURCE_LISTS) {
            if (gpuContainer.path("resources").path(list) instanceof ObjectNode amounts) {
                amounts.remove(OWN_RESOURCES);
            }
        }
        if (gpuContainer.path("image").asText("").isEmpty()) {
            annotationsWithPrefix(Keys.GPU_IMAGE).values().stream()
                    .findFirst()
                    .ifPresent(image -> gpuContainer.put("image", image));
        }
        return withoutGpu;
    }

    /** The template for a pod on this GpuKind. An annotation for the kind overrides one for its vendor. */
    public ObjectNode forKind(ResolvedGpuKind resolved) {
        String name = resolved.name();
        GpuKindSpec kind = resolved.spec();
        ObjectNode result = withoutGpu();
        ObjectNode spec = result.withObjectProperty("spec");
        ObjectNode gpuContainer = containerIn(result);
        result.withObjectProperty("metadata").withObjectProperty("labels").put(Keys.GPU_KIND, name);
        result.withObjectProperty("metadata")
                .withObjectProperty("annotations")
                .put(Keys.GPU_KIND_REVISION, resolved.revision());
        ObjectNode limits = gpuContainer.withObjectProperty("resources").withObjectProperty("limits");
        GpuLimits.of(request, resolved).forEach((resource, amount) -> limits.put(resource, Long.toString(amount)));
        addMemory(spec, gpuContainer, request.hostMemory(kind));

        var variables = new TreeMap<String, String>();
        for (String vendorOrKind : List.of(kind.vendor(), name)) {
            Optional.ofNullable(annotationsWithPrefix(Keys.GPU_IMAGE).get(vendorOrKind))
                    .ifPresent(image -> gpuContainer.put("image", image));
            variables.putAll(annotationsWithPrefix(Keys.GPU_ENV + vendorOrKind + "."));
        }
        ArrayNode env = gpuContainer.path("env") instanceof ArrayNode own ? own : gpuContainer.putArray("env");
        setVariables(env, variables);
        GpuBudgetVariables.set(env, request.budgetOn(resolved), resolved);

        kind.nodeSelector()
                .forEach((key, value) ->
                        spec.withObjectProperty("nodeSelector").putIfAbsent(key, TextNode.valueOf(value)));
        kind.tolerations()
                .forEach(toleration ->
                        spec.withArrayProperty("tolerations").add(Json.MAPPER.<JsonNode>valueToTree(toleration)));
        if (spec.path("runtimeClassName").asText("").isEmpty()
                && !WireValues.textOr(kind.runtimeClassName(), "").isEmpty()) {
            spec.put("runtimeClassName", kind.runtimeClassName());
        }
        return result;
    }

    /**
     * Adds to the memory request, so that the kubelet and every scheduler count it. A limit rises too, since it may not
     * be lower.
     */
    private static void addMemory(ObjectNode pod, ObjectNode container, long bytes) {
        if (bytes == 0) {
            return;
        }
        ObjectNode own = container.withObjectProperty("resources");
        if (RESOURCE_LISTS.stream().noneMatch(list -> own.path(list).has(Quantities.MEMORY))) {
            own.withObjectProperty("requests").put(Quantities.MEMORY, "0");
        }
        for (JsonNode resources : List.of(own, pod.path("resources"))) {
            for (String list : RESOURCE_LISTS) {
                if (resources.path(list) instanceof ObjectNode amounts && amounts.has(Quantities.MEMORY)) {
                    long before = Quantities.amount(
                            Quantities.MEMORY,
                            new Quantity(amounts.get(Quantities.MEMORY).asText("0")));
                    amounts.put(
                            Quantities.MEMORY,
                            Quantities.format(Quantities.MEMORY, Math.min(before, Long.MAX_VALUE - bytes) + bytes));
                }
            }
        }
    }

    /** Replaces an existing variable in place, because later variables may refer to it. */
    private static void setVariables(ArrayNode env, Map<String, String> variables) {
        var absent = new TreeMap<>(variables);
        for (int position = 0; position < env.size(); position++) {
            String name = env.get(position).path("name").asText();
            if (variables.containsKey(name)) {
                env.set(position, Json.object().put("name", name).put("value", variables.get(name)));
                absent.remove(name);
            }
        }
        absent.forEach((name, value) -> env.addObject().put("name", name).put("value", value));
    }

    private ObjectNode containerIn(ObjectNode pod) {
        return (ObjectNode) pod.at("/spec/containers").get(container);
    }

    private static JsonNode annotations(ObjectNode template) {
        return template.at("/metadata/annotations");
    }

    /** The annotations with this prefix, by the rest of their keys. */
    private Map<String, String> annotationsWithPrefix(String prefix) {
        var settings = new TreeMap<String, String>();
        annotations(template).forEachEntry((key, value) -> {
            if (key.startsWith(prefix)) {
                settings.put(key.substring(prefix.length()), value.asText(""));
            }
        });
        return settings;
    }
}
