package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKindResolver;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.GpuKindStatus;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of GPU, and how many GPUs the nodes have of each one that a GpuKind object declares. */
public final class GpuKindCache {
    /** One kind, with the status that it should have. */
    public record GpuKindInfo(ObjectRef ref, GpuKindStatus status, StatusWriteCache<GpuKindStatus> statusWrites) {}

    private final NodeCache nodes;
    private final ResourceIndex resources;
    private final Map<String, GpuKindFacts> byName = new TreeMap<>();
    private final Map<String, StatusWriteCache<GpuKindStatus>> statusWrites = new HashMap<>();
    private final GpuKindResolver resolver = new GpuKindResolver();
    private List<GpuKindInfo> all = List.of();
    private List<ResolvedGpuKind> models = List.of();
    private boolean edited;
    private long countedAt;

    GpuKindCache(NodeCache nodes, ResourceIndex resources) {
        this.nodes = nodes;
        this.resources = resources;
    }

    /** The declared kinds. */
    public List<GpuKindInfo> all() {
        return all;
    }

    /** The declared and the derived kinds. */
    public List<ResolvedGpuKind> models() {
        return models;
    }

    /** The nodes' GPU resources that have a kind, once for each pool. */
    Stream<NodeGpuResource> offered() {
        return nodes.pools().stream()
                .flatMap(pool -> pool.gpus().stream())
                .filter(gpu -> !gpu.kind().isEmpty());
    }

    void update(GpuKindFacts kind) {
        GpuKindFacts before = byName.put(kind.ref().name(), kind);
        edited |= before == null || !before.spec().equals(kind.spec());
        statusWrites
                .computeIfAbsent(kind.ref().name(), _ -> new StatusWriteCache<>())
                .observe(kind.status());
    }

    void remove(String name) {
        edited |= byName.remove(name) != null;
        statusWrites.remove(name);
    }

    /** Null stands for a deleted node. */
    void updateNode(String name, @Nullable NodeFacts node) {
        if (node == null) {
            resolver.removeNode(name);
        } else {
            resolver.setNode(name, node.labels(), node.allocatable());
        }
    }

    void statusWriteFailed(String name, Instant now) {
        Optional.ofNullable(statusWrites.get(name)).ifPresent(status -> status.failed(now));
    }

    /**
     * Applies all changes of kinds and nodes so far. Returns true if a request for GPUs may now be met by other kinds,
     * or by other resources.
     */
    boolean refresh(Consumer<List<Gang>> displaced) {
        if (edited) {
            Map<String, GpuKindSpec> specs = byName.values().stream()
                    .collect(Collectors.toMap(kind -> kind.ref().name(), GpuKindFacts::spec));
            resolver.setDeclared(specs);
            displaced.accept(nodes.setGpuKinds(specs));
            edited = false;
        }
        if (countedAt == nodes.version()) {
            return false;
        }
        countedAt = nodes.version();
        all = byName.values().stream().map(this::count).toList();
        List<ResolvedGpuKind> before = models;
        models = List.copyOf(resolver.kinds().values());
        return !models.equals(before);
    }

    private GpuKindInfo count(GpuKindFacts kind) {
        String name = kind.ref().name();
        List<Pool> pools = nodes.pools().stream()
                .filter(pool ->
                        pool.gpus().stream().anyMatch(offer -> offer.kind().equals(name)))
                .toList();
        ResolvedGpuKind model = requireNonNull(resolver.kinds().get(name));
        long gpus = Pool.sum(pools, Pool::allocatable).get(resources.position(Keys.GPU_OF_KIND + name));
        var status = new GpuKindStatus(
                pools.stream()
                        .flatMap(pool -> pool.classes().stream())
                        .mapToInt(NodeClass::size)
                        .sum(),
                Math.clamp(Math.ceilDiv(gpus, ResourceIndex.ONE_GPU), 0, Integer.MAX_VALUE),
                model.memoryText(),
                model.shared() ? model.sharedBy() : null);
        return new GpuKindInfo(kind.ref(), status, requireNonNull(statusWrites.get(name)));
    }
}
