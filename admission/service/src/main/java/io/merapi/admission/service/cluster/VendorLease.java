package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.merapi.admission.core.gpupod.VendorAgreements;
import io.merapi.admission.service.config.AdmissionConfig;
import io.merapi.api.Json;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;

/** Reads and writes the Lease that holds the {@link VendorAgreements}. */
@Singleton
final class VendorLease {
    private static final String NAME = "merapi-admission";

    private final ApiServerClient server;
    private final String namespace;

    /** One review at a time, so that this replica's writes do not conflict with each other. */
    private final Semaphore turn = new Semaphore(1, true);

    private volatile VendorAgreements lastRead = new VendorAgreements(Map.of());

    VendorLease(ApiServerClient server, AdmissionConfig config) {
        this.server = server;
        this.namespace = config.namespace();
    }

    /** See {@link GpuPodReader#agreeOnVendor}. */
    String agree(String group, String proposal, ReviewDeadline deadline) {
        if (!deadline.acquire(turn)) {
            return proposal;
        }
        try {
            Optional<String> agreed = lastRead.vendorOf(group, Instant.now());
            while (agreed.isEmpty()) {
                agreed = tryToAgree(group, proposal, deadline);
            }
            return agreed.get();
        } finally {
            turn.release();
        }
    }

    /** Empty if another replica wrote first. */
    private Optional<String> tryToAgree(String group, String proposal, ReviewDeadline deadline) {
        String path = ApiPath.of(Lease.class, namespace, NAME);
        Reply read = send(Request.get(path), deadline);
        if (!read.ok() && !read.notFound()) {
            return Optional.of(proposal);
        }
        JsonNode stored = read.ok() ? read.as(JsonNode.class) : Json.object();
        lastRead = VendorAgreements.of(stored);
        Optional<String> earlier = lastRead.vendorOf(group, Instant.now());
        if (earlier.isPresent()) {
            return earlier;
        }
        ObjectNode lease =
                Json.object().put("apiVersion", "coordination.k8s.io/v1").put("kind", "Lease");
        lease.putObject("metadata")
                .put("name", NAME)
                .put("resourceVersion", stored.at("/metadata/resourceVersion").asText())
                .set("annotations", lastRead.patchToAdd(group, proposal, Instant.now()));
        Reply written = send(
                read.ok() ? Request.mergePatch(path, lease) : Request.post(ApiPath.of(Lease.class, namespace), lease),
                deadline);
        return written.conflict() ? Optional.empty() : Optional.of(proposal);
    }

    private Reply send(Request request, ReviewDeadline deadline) {
        return deadline.await(server.send(request, deadline.remaining()))
                .orElseGet(() -> Reply.noResponse("time ran out"));
    }
}
