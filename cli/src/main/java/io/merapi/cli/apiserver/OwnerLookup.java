package io.merapi.cli.apiserver;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.workload.OwnerChain;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Follows a PodGroup's owners further than the controller can, which may not read other operators' kinds: from a
 * RayCluster to its RayJob, or from a driver pod to its SparkApplication. It uses the user's own rights, and stops at an
 * owner that the user may not list. It makes one request for each kind of owner, and remembers the answers.
 */
public final class OwnerLookup {
    /** The controller has recorded the owners of these kinds already, or they are named in their own right. */
    private static final Set<String> KNOWN_KINDS =
            Set.of("ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "Job.batch.volcano.sh");

    /** Bounds the requests of a user who may list a kind only namespace by namespace. */
    private static final int MAX_NAMESPACES = 8;

    private record Located(String namespace, WorkloadRef ref) {
        String kind() {
            return ref.kind() + "." + ref.group();
        }
    }

    private final @Nullable ResourceClient client;
    private final Map<Located, Optional<WorkloadRef>> ownerOf = new ConcurrentHashMap<>();
    private final AtomicBoolean readingInBackground = new AtomicBoolean();

    /** Without a client, only the owners that are pods are followed. */
    public OwnerLookup(@Nullable ResourceClient client) {
        this.client = client;
    }

    /** The same objects, with each PodGroup's further owners added to its annotation. Nothing is written. */
    public List<StoredObject> withTopOwners(List<StoredObject> objects) {
        readOwnersOf(objects);
        return withKnownOwners(objects);
    }

    /** Like {@link #withTopOwners}, but makes no request. */
    List<StoredObject> withKnownOwners(List<StoredObject> objects) {
        return objects.stream()
                .map(object -> object.kind() == PodGroup.class ? annotated(object) : object)
                .toList();
    }

    /** For the dashboard, which must answer also while the API server does not. */
    void readInBackground(Supplier<List<StoredObject>> objects) {
        if (readingInBackground.compareAndSet(false, true)) {
            Thread.startVirtualThread(() -> {
                try {
                    readOwnersOf(objects.get());
                } catch (CommandException _) {
                    // The owners stay unknown, so the next call asks again.
                } finally {
                    readingInBackground.set(false);
                }
            });
        }
    }

    void readOwnersOf(List<StoredObject> objects) {
        List<StoredObject> groups = objects.stream()
                .filter(object -> object.kind() == PodGroup.class
                        && !WorkloadNames.ownersOf(object).owners().isEmpty())
                .toList();
        for (int level = 1; level < OwnerChain.MAX_OWNERS; level++) {
            Set<Located> unknown = groups.stream()
                    .map(group -> new Located(group.namespace(), chainOf(group).getLast()))
                    .filter(top -> !ownerOf.containsKey(top) && !KNOWN_KINDS.contains(top.kind()))
                    .collect(Collectors.toSet());
            if (unknown.isEmpty()) {
                break;
            }
            for (StoredObject object : objects) {
                var pod = new Located(object.namespace(), WorkloadRef.pod(object.name()));
                if (object.kind() == Pod.class && unknown.contains(pod)) {
                    note(pod, object.json());
                }
            }
            unknown.stream()
                    .filter(top -> !ownerOf.containsKey(top))
                    .collect(Collectors.groupingBy(Located::kind, Collectors.toSet()))
                    .values()
                    .forEach(this::read);
        }
        ownerOf.keySet()
                .retainAll(groups.stream()
                        .flatMap(group -> chainOf(group).stream().map(owner -> new Located(group.namespace(), owner)))
                        .collect(Collectors.toSet()));
    }

    private List<WorkloadRef> chainOf(StoredObject group) {
        var chain = new ArrayList<>(WorkloadNames.ownersOf(group).owners());
        while (!chain.isEmpty() && chain.size() < OwnerChain.MAX_OWNERS) {
            Optional<WorkloadRef> next = ownerOf.getOrDefault(
                            new Located(group.namespace(), chain.getLast()), Optional.empty())
                    .filter(owner -> !chain.contains(owner));
            if (next.isEmpty()) {
                break;
            }
            chain.add(next.get());
        }
        return chain;
    }

    private StoredObject annotated(StoredObject group) {
        List<WorkloadRef> chain = chainOf(group);
        if (chain.equals(WorkloadNames.ownersOf(group).owners())) {
            return group;
        }
        ObjectNode patch = Json.object();
        patch.withObject("/metadata/annotations")
                .put(Keys.HIGHER_OWNERS, OwnerChain.format(chain.subList(1, chain.size())));
        return group.derived(chain, _ -> group.patched(patch));
    }

    /** {@code wanted} are all of one kind. */
    private void read(Set<Located> wanted) {
        if (client == null) {
            return;
        }
        WorkloadRef sample = wanted.iterator().next().ref();
        List<String> namespaces =
                wanted.stream().map(Located::namespace).distinct().sorted().toList();
        ApiResource.discover(client, sample.group(), sample.kind()).ifPresent(resource -> {
            if (namespaces.size() == 1 || !list(resource, "", sample, wanted)) {
                namespaces.stream()
                        .limit(MAX_NAMESPACES)
                        .forEach(namespace -> list(resource, namespace, sample, wanted));
            }
        });
        wanted.forEach(owner -> ownerOf.putIfAbsent(owner, Optional.empty()));
    }

    /** Returns false if the API server refuses. The names are then less complete, which is no reason to fail. */
    private boolean list(ApiResource resource, String namespace, WorkloadRef sample, Set<Located> wanted) {
        try {
            requireNonNull(client).listMetadata(resource.path(namespace), object -> {
                var found = new Located(
                        object.at("/metadata/namespace").asText(),
                        new WorkloadRef(
                                sample.group(),
                                sample.kind(),
                                object.at("/metadata/name").asText()));
                if (wanted.contains(found)) {
                    note(found, object);
                }
            });
            return true;
        } catch (ApiStatusException e) {
            return false;
        }
    }

    /** Only a controller counts here: other owners are mostly there for garbage collection. */
    private void note(Located located, JsonNode object) {
        ownerOf.put(
                located,
                object.at("/metadata/ownerReferences")
                        .valueStream()
                        .filter(owner -> owner.path("controller").asBoolean())
                        .findFirst()
                        .flatMap(owner -> WorkloadRef.of(
                                owner.path("apiVersion").asText(),
                                owner.path("kind").asText(),
                                owner.path("name").asText())));
    }
}
