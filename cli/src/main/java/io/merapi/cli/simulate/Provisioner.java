package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.merapi.api.Json;
import io.merapi.cli.objects.KubeObject;
import io.merapi.cli.objects.SchedulingKinds;
import java.util.Optional;

/** Gives a claim its volume at once. */
record Provisioner(Store store) {
    private static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    void saw(Store.Event event) {
        KubeObject kubeObject = event.latest();
        if (kubeObject.kind() == PersistentVolumeClaim.class && event.after() != null) {
            provision(kubeObject);
        } else if (kubeObject.kind() == PersistentVolume.class && event.after() != null) {
            String claim = KubeObject.key(
                    kubeObject.textAt("/spec/claimRef/namespace"), kubeObject.textAt("/spec/claimRef/name"));
            store.find(PersistentVolumeClaim.class, claim).ifPresent(found -> bind(found, kubeObject));
        }
    }

    /** The volume can be reached from every node. */
    private void provision(KubeObject claim) {
        Optional<KubeObject> storageClass = store.find(StorageClass.class, claim.textAt("/spec/storageClassName"));
        boolean waitsForPod = storageClass
                .filter(each -> each.textAt("/volumeBindingMode").equals("WaitForFirstConsumer"))
                .isPresent();
        if (claim.textAt("/spec/volumeName").isEmpty()
                && (!waitsForPod || !claim.annotation(SELECTED_NODE).isEmpty())) {
            ObjectNode volume = SchedulingKinds.newObject(PersistentVolume.class, "pvc-" + claim.uid());
            volume.withObject("/spec/claimRef")
                    .put("namespace", claim.namespace())
                    .put("name", claim.name())
                    .put("uid", claim.uid());
            store.create(PersistentVolume.class, volume);
        }
    }

    private void bind(KubeObject claim, KubeObject volume) {
        ObjectNode bound = Json.object();
        bound.withObject("/metadata/annotations").put("pv.kubernetes.io/bind-completed", "yes");
        bound.putObject("spec").put("volumeName", volume.name());
        store.patch(claim, bound);
    }
}
