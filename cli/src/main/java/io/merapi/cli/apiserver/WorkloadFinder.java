package io.merapi.cli.apiserver;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds what a user means by NAME or KIND/NAME in a live cluster. It reads only that one namespace. */
public final class WorkloadFinder {
    private final ResourceClient client;
    private final OwnerLookup owners;

    public WorkloadFinder(ResourceClient client) {
        this.client = client;
        this.owners = new OwnerLookup(client);
    }

    /**
     * Throws a {@link CommandException} if the name is ambiguous, or if no job or pod answers to it. A kind that the
     * user may not list is an error only then.
     */
    public NamedWorkload find(String namespace, String text) {
        var refusals = new ArrayList<ApiStatusException>();
        ClusterSnapshot cluster = read(namespace, refusals);
        return NamedWorkload.search(cluster, namespace, text)
                .orElseThrow(() ->
                        refusals.isEmpty() ? NamedWorkload.notFound(cluster, namespace, text) : refusals.getFirst());
    }

    /** Like {@link #find}, but empty if no job or pod that the user may list answers to the name. */
    public Optional<NamedWorkload> search(String namespace, String text) {
        return NamedWorkload.search(read(namespace, new ArrayList<>()), namespace, text);
    }

    private ClusterSnapshot read(String namespace, List<ApiStatusException> refusals) {
        var objects = new ArrayList<StoredObject>();
        for (Class<? extends HasMetadata> kind : List.of(Job.class, PodGroup.class, Pod.class)) {
            try {
                objects.addAll(client.list(kind, namespace, ""));
            } catch (ApiStatusException e) {
                if (!e.isForbidden()) {
                    throw e;
                }
                refusals.add(e);
            }
        }
        return new ClusterSnapshot(
                client.now(), ClusterSnapshot.SchedulerSettings.BUILT_IN, owners.withTopOwners(objects));
    }
}
