package io.merapi.inmemory.resourceclaims;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Does the work of Kubernetes' ResourceClaim controller. It makes a pod's claims from their templates, takes pods that
 * have ended out of {@code reservedFor}, deallocates a claim with its last pod, and deletes the claims that it made.
 */
public final class ResourceClaimController {
    private static final String FINALIZER = "resource.kubernetes.io/delete-protection";

    /** On a generated claim: the entry of its pod's {@code resourceClaims} that it is for. */
    private static final String ENTRY = "resource.kubernetes.io/pod-claim-name";

    private final ObjectStore store;
    private final VirtualClock clock;
    private final FaultHooks faultHooks;

    public ResourceClaimController(ObjectStore store, VirtualClock clock, FaultHooks faultHooks) {
        this.store = store;
        this.clock = clock;
        this.faultHooks = faultHooks;
    }

    /** The objects that exist already are left as they are until they change, or a template is created for them. */
    public void start() {
        store.observe(event -> {
            StoredObject object = event.object();
            if (object.kind() == Pod.class && hasClaims(object)) {
                later(() -> syncPod(object));
            } else if (object.kind() == ResourceClaim.class && !event.deleted()) {
                later(() -> store.latest(object).ifPresent(this::syncClaim));
            } else if (object.kind() == ResourceClaimTemplate.class && event.before() == null) {
                later(() -> store.stream(Pod.class)
                        .filter(pod -> hasClaims(pod) && pod.namespace().equals(object.namespace()))
                        .toList()
                        .forEach(this::syncPod));
            }
        });
    }

    private static boolean hasClaims(StoredObject pod) {
        return !pod.spec().path("resourceClaims").isEmpty();
    }

    private void later(Runnable action) {
        clock.after(TaskKind.RESOURCE_CLAIM_SYNC, faultHooks.delay(TaskKind.RESOURCE_CLAIM_SYNC), action);
    }

    private void syncPod(StoredObject seen) {
        StoredObject pod = store.latest(seen).orElse(null);
        if (pod != null && !isDone(pod)) {
            generateClaims(pod);
            return;
        }
        Stream.concat(
                        seen.spec().path("resourceClaims").findValuesAsText("resourceClaimName").stream()
                                .flatMap(name ->
                                        store
                                                .find(ResourceClaim.class, StoredObject.key(seen.namespace(), name))
                                                .stream()),
                        store.ownedBy(seen.uid()).stream().filter(owned -> owned.kind() == ResourceClaim.class))
                .toList()
                .forEach(claim -> store.latest(claim).ifPresent(this::syncClaim));
    }

    private static boolean isDone(StoredObject pod) {
        return pod.isFinished() || (pod.isTerminating() && pod.nodeName().isEmpty());
    }

    private void generateClaims(StoredObject pod) {
        JsonNode known = pod.status().path("resourceClaimStatuses");
        ObjectNode patch = Json.object();
        ArrayNode statuses = patch.putObject("status").putArray("resourceClaimStatuses");
        known.forEach(status -> statuses.add(status.<JsonNode>deepCopy()));
        for (JsonNode entry : pod.spec().path("resourceClaims")) {
            String name = entry.path("name").asText();
            if (entry.hasNonNull("resourceClaimTemplateName")
                    && !known.findValuesAsText("name").contains(name)) {
                claimFor(pod, name, entry.path("resourceClaimTemplateName").asText())
                        .ifPresent(
                                claim -> statuses.addObject().put("name", name).put("resourceClaimName", claim.name()));
            }
        }
        if (statuses.size() > known.size()) {
            store.patch(Author.KUBERNETES, pod, patch);
        }
    }

    /** Empty while the template does not exist. */
    private Optional<StoredObject> claimFor(StoredObject pod, String entry, String template) {
        // Kubernetes ends the name with five random characters.
        String name = "%s-%s-%05x".formatted(pod.name(), entry, pod.uid().hashCode() & 0xfffff);
        return store.ownedBy(pod.uid()).stream()
                .filter(owned -> owned.kind() == ResourceClaim.class
                        && owned.annotation(ENTRY).equals(entry))
                .findFirst()
                .or(() -> store.find(ResourceClaimTemplate.class, StoredObject.key(pod.namespace(), template))
                        .map(found -> store.create(
                                Author.KUBERNETES, ResourceClaim.class, manifest(pod, entry, name, found))));
    }

    private static ObjectNode manifest(StoredObject pod, String entry, String name, StoredObject template) {
        ObjectNode claim = Json.object().put("apiVersion", "resource.k8s.io/v1").put("kind", "ResourceClaim");
        ObjectNode metadata =
                claim.putObject("metadata").put("namespace", pod.namespace()).put("name", name);
        metadata.putObject("annotations").put(ENTRY, entry);
        metadata.putArray("ownerReferences")
                .addObject()
                .put("apiVersion", "v1")
                .put("kind", "Pod")
                .put("name", pod.name())
                .put("uid", pod.uid())
                .put("controller", true);
        return claim.set(
                "spec",
                template.spec().path("spec").isObject()
                        ? template.spec().get("spec").deepCopy()
                        : Json.object());
    }

    private void syncClaim(StoredObject claim) {
        JsonNode reservedFor = claim.status().path("reservedFor");
        List<JsonNode> staying = reservedFor
                .valueStream()
                .filter(consumer -> !consumer.path("resource").asText().equals("pods") || isInUse(claim, consumer))
                .toList();
        boolean unwanted =
                claim.isTerminating() || (!claim.annotation(ENTRY).isEmpty() && !isInUse(claim, claim.controller()));
        StoredObject current = claim;
        if (staying.isEmpty()
                && (unwanted || !reservedFor.isEmpty())
                && finalizers(claim).contains(FINALIZER)) {
            ObjectNode patch = Json.object();
            patch.putObject("status")
                    .putNull("reservedFor")
                    .putNull("allocation")
                    .putNull("devices");
            ArrayNode others = patch.putObject("metadata").putArray("finalizers");
            finalizers(claim).stream().filter(name -> !name.equals(FINALIZER)).forEach(others::add);
            current = store.patch(Author.KUBERNETES, claim, patch);
        } else if (staying.size() < reservedFor.size()) {
            ObjectNode patch = Json.object();
            patch.putObject("status").putArray("reservedFor").addAll(staying);
            current = store.patch(Author.KUBERNETES, claim, patch);
        }
        if (unwanted && staying.isEmpty()) {
            store.delete(Author.KUBERNETES, current);
        }
    }

    /** Whether the pod that a consumer or an owner reference names exists, and may still run. */
    private boolean isInUse(StoredObject claim, JsonNode pod) {
        var ref = new ObjectRef(
                claim.namespace(), pod.path("name").asText(), pod.path("uid").asText());
        return store.find(Pod.class, ref).filter(found -> !isDone(found)).isPresent();
    }

    private static List<String> finalizers(StoredObject claim) {
        return claim.metadata()
                .path("finalizers")
                .valueStream()
                .map(JsonNode::asText)
                .toList();
    }
}
