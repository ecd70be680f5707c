package io.merapi.inmemory.podadmission;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.zjsonpatch.JsonPatch;
import io.merapi.admission.core.gpupod.GpuPodDefaults;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.Operation;
import io.merapi.api.Json;
import io.merapi.inmemory.apiserver.AdmissionPlugin;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.time.InstantSource;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs the admission webhook that gives a kind of GPU to a new pod that asks for merapi.io/gpu. */
public final class GpuPodWebhook implements AdmissionPlugin {
    private final StoreGpuPodReader cluster;
    private final Set<String> schedulerNames;
    private long reviews;

    public GpuPodWebhook(ObjectStore store, InstantSource clock, Set<String> schedulerNames) {
        this.cluster = new StoreGpuPodReader(store, clock);
        this.schedulerNames = schedulerNames;
    }

    @Override
    public Optional<String> refusal(
            Class<? extends HasMetadata> kind, ObjectNode object, @Nullable StoredObject before) {
        if (kind != Pod.class || before != null || !GpuPodDefaults.appliesTo(object, schedulerNames)) {
            return Optional.empty();
        }
        var request = new AdmissionRequest(
                "review-" + ++reviews,
                Operation.CREATE,
                object.at("/metadata/namespace").asText(),
                object,
                Json.object(),
                Json.object(),
                true);
        AdmissionResponse response = GpuPodDefaults.apply(request, schedulerNames, cluster);
        if (!response.result().allowed()) {
            return Optional.of(String.join("; ", response.result().errors()));
        }
        object.setAll((ObjectNode) JsonPatch.apply(response.patch(), object));
        return Optional.empty();
    }
}
