package io.merapi.controller.core.bootstrap;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.BoundedYaml;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.controller.core.write.PlannedWrite;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A Queue, QueuePolicy or GpuKind that the Helm chart declares. The chart passes these in the controller's ConfigMap, and the
 * controller applies them.
 *
 * @param digest a hash of the entry, which is also stored in an annotation of the object
 * @param manifest for a server-side apply, so that a field that is removed from the entry is removed from the object
 */
public record DeclaredObject(String name, String parent, String digest, ObjectNode manifest) implements PlannedWrite {
    /** The kinds that can be declared, each with its key in the ConfigMap. */
    public enum DeclaredKind {
        QUEUES("queues.yaml", Queue.class, "queue", "queues"),
        QUEUE_POLICIES("queue-policies.yaml", QueuePolicy.class, "queue policy", "queue policies"),
        GPU_KINDS("gpu-kinds.yaml", GpuKind.class, "GPU kind", "GPU kinds");

        public final String file;
        public final Class<? extends HasMetadata> type;
        private final String noun;
        private final String plural;

        DeclaredKind(String file, Class<? extends HasMetadata> type, String noun, String plural) {
            this.file = file;
            this.type = type;
            this.noun = noun;
            this.plural = plural;
        }

        /** The reason of the event for a list that cannot be read. */
        public String refusedReason() {
            return HasMetadata.getKind(type).replaceFirst("y$", "ie") + "sRefused";
        }
    }

    private static final List<String> KEYS = List.of("name", "labels", "annotations", "spec");

    /**
     * Throws an IllegalArgumentException that says where the error is. Specs are not checked here, as the API server
     * does that.
     */
    public static List<DeclaredObject> parse(DeclaredKind kind, String text) {
        // The 0 forbids YAML aliases, which Helm never writes.
        Object entries = BoundedYaml.load(text, 0);
        if (!(Json.MAPPER.valueToTree(requireNonNullElse(entries, List.of())) instanceof ArrayNode list)) {
            throw new IllegalArgumentException("it must be a list of " + kind.plural);
        }
        var byName = new LinkedHashMap<String, DeclaredObject>();
        for (JsonNode entry : list) {
            DeclaredObject each = of(kind, "[" + byName.size() + "]", entry);
            if (byName.put(each.name, each) != null) {
                throw new IllegalArgumentException(WireValues.quote(each.name) + " is listed twice");
            }
        }
        return List.copyOf(byName.values());
    }

    private static DeclaredObject of(DeclaredKind kind, String path, JsonNode entry) {
        String name = entry.path("name").asText("");
        if (!Names.isSubdomain(name)) {
            throw new IllegalArgumentException(
                    path + ".name: " + WireValues.quote(name) + " is not the name of a " + kind.noun);
        }
        entry.forEachEntry((key, value) -> {
            if (!KEYS.contains(key)) {
                throw new IllegalArgumentException(
                        path + ": the key " + WireValues.quote(key) + " is unknown" + Names.didYouMean(key, KEYS));
            }
            if (!key.equals("name") && !value.isObject() && !value.isNull()) {
                throw new IllegalArgumentException(path + "." + key + " must be a map");
            }
        });
        String digest = digest(entry);
        ObjectNode manifest = Json.object()
                .put("apiVersion", HasMetadata.getApiVersion(kind.type))
                .put("kind", HasMetadata.getKind(kind.type));
        ObjectNode metadata = manifest.putObject("metadata").put("name", name);
        entry.path("labels").forEachEntry(metadata.putObject("labels")::set);
        entry.path("annotations").forEachEntry(metadata.putObject("annotations")::set);
        metadata.withObjectProperty("annotations").put(Keys.DECLARED, digest);
        entry.path("spec").forEachEntry(manifest.putObject("spec")::set);
        return new DeclaredObject(name, entry.at("/spec/parent").asText(""), digest, manifest);
    }

    private static String digest(JsonNode entry) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(Json.bytes(entry)), 0, 8);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * The objects to apply now: those whose entry has changed, and whose declared parent exists. As with Helm's own
     * objects, a manual edit stays until the entry changes.
     *
     * @param applied by name, the digest on each existing object, which may be empty
     */
    public static List<DeclaredObject> toApply(List<DeclaredObject> declared, Map<String, String> applied) {
        Set<String> notYetCreated = declared.stream()
                .map(DeclaredObject::name)
                .filter(name -> !applied.containsKey(name))
                .collect(Collectors.toSet());
        Set<String> inCycles = inCycles(declared);
        return declared.stream()
                .filter(each -> !each.digest.equals(applied.get(each.name)))
                .filter(each -> !notYetCreated.contains(each.parent) || inCycles.contains(each.name))
                .toList();
    }

    /**
     * The queues that are their own ancestors. They would wait for their parents for ever, so they are applied anyway,
     * and the webhook reports the cycle.
     */
    private static Set<String> inCycles(List<DeclaredObject> declared) {
        var unvisited = new HashMap<String, String>();
        declared.forEach(each -> unvisited.put(each.name, each.parent));
        var inCycles = new HashSet<String>();
        for (DeclaredObject start : declared) {
            var ancestors = new ArrayList<String>();
            String name = start.name;
            for (String parent = unvisited.remove(name); parent != null; parent = unvisited.remove(name)) {
                ancestors.add(name);
                name = parent;
            }
            if (ancestors.contains(name)) {
                inCycles.addAll(ancestors.subList(ancestors.indexOf(name), ancestors.size()));
            }
        }
        return inCycles;
    }

    @Override
    public String key() {
        return name;
    }
}
