package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.merapi.api.Json;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Stands in for a CSI provisioner and the PersistentVolume controller: a claim gets a volume at once, which every node
 * can reach.
 */
record VolumeProvisioner(InMemoryCluster cluster) {
    private static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    void start() {
        cluster.store().observe(event -> {
            StoredObject object = event.object();
            if (object.kind() == PersistentVolumeClaim.class) {
                later(object, this::provision);
            } else if (object.kind() == PersistentVolume.class) {
                later(object, this::bindClaim);
            }
        });
    }

    private void later(StoredObject object, Consumer<StoredObject> action) {
        cluster.clock()
                .after(Duration.ZERO, () -> cluster.store().latest(object).ifPresent(action));
    }

    private void provision(StoredObject claim) {
        boolean waitsForPod = cluster.store()
                .find(StorageClass.class, claim.text("/spec/storageClassName"))
                .filter(storageClass -> storageClass.text("/volumeBindingMode").equals("WaitForFirstConsumer"))
                .isPresent();
        if (claim.text("/spec/volumeName").isEmpty()
                && (!waitsForPod || !claim.annotation(SELECTED_NODE).isEmpty())) {
            ObjectNode volume = SchedulingKinds.newObject(PersistentVolume.class, "pvc-" + claim.uid());
            volume.withObject("/spec/claimRef")
                    .put("namespace", claim.namespace())
                    .put("name", claim.name())
                    .put("uid", claim.uid());
            cluster.store().put(Author.KUBERNETES, PersistentVolume.class, volume);
        }
    }

    private void bindClaim(StoredObject volume) {
        ObjectNode bound = Json.object();
        bound.withObject("/metadata/annotations").put("pv.kubernetes.io/bind-completed", "yes");
        bound.putObject("spec").put("volumeName", volume.name());
        cluster.store()
                .find(
                        PersistentVolumeClaim.class,
                        StoredObject.key(volume.text("/spec/claimRef/namespace"), volume.text("/spec/claimRef/name")))
                .ifPresent(claim -> cluster.store().patch(Author.KUBERNETES, claim, bound));
    }
}
