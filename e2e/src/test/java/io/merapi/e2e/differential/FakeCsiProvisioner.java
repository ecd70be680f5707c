package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;

/** Acts as the CSI provisioner: creates a PersistentVolume for each PVC for which a scheduler has selected a node. */
final class FakeCsiProvisioner {
    private final CaseApiClient api;
    private final Set<String> provisionedUids = new HashSet<>();

    FakeCsiProvisioner(CaseApiClient api) {
        this.api = api;
    }

    void provisionPendingClaims() throws IOException {
        for (JsonNode claim : api.list(ObjectKind.VOLUME_CLAIM, CaseBuilder.CASE)) {
            JsonNode annotations = claim.at("/metadata/annotations");
            String node = annotations.path("volume.kubernetes.io/selected-node").asText();
            // The PV controller sets this annotation after it has found no existing volume for the claim.
            String driver =
                    annotations.path("volume.kubernetes.io/storage-provisioner").asText();
            String uid = claim.at("/metadata/uid").asText();
            if (!node.isEmpty() && !driver.isEmpty() && provisionedUids.add(uid)) {
                api.create(Json.MAPPER.readValue(
                        """
                    {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "pvc-%s", "labels": %s},
                     "spec": {"storageClassName": %s, "accessModes": %s, "capacity": %s,
                              "csi": {"driver": "%s", "volumeHandle": "%s"},
                              "claimRef": {"namespace": %s, "name": %s, "uid": "%s"},
                              "nodeAffinity": {"required": {"nodeSelectorTerms": [
                                {"matchExpressions": [{"key": "%s", "operator": "In", "values": ["%s"]}]}]}}}}
                    """.formatted(
                                        uid,
                                        claim.at("/metadata/labels"),
                                        claim.at("/spec/storageClassName"),
                                        claim.at("/spec/accessModes"),
                                        claim.at("/spec/resources/requests"),
                                        driver,
                                        uid,
                                        claim.at("/metadata/namespace"),
                                        claim.at("/metadata/name"),
                                        uid,
                                        CaseBuilder.HOST,
                                        node),
                        ObjectNode.class));
            }
        }
    }
}
