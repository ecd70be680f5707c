package io.merapi.cli.doctor;

import io.fabric8.kubernetes.api.model.node.v1.RuntimeClass;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKind;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.nodes.NodeSummary;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The doctor's checks of the nodes and their GPUs, which share one listing of them. */
final class NodeChecks {
    private final ResourceClient api;
    private final String namespace;
    private @Nullable ClusterLister listing;

    NodeChecks(ResourceClient api, String namespace) {
        this.api = api;
        this.namespace = namespace;
    }

    /** The check of a user who may not list the nodes has no result. */
    private Finding withHardware(String component, Function<ClusterSnapshot, Finding> check) {
        if (listing == null) {
            listing = new ClusterLister(api, SchedulingKinds.HARDWARE, namespace);
        }
        return listing.isComplete() ? check.apply(listing.snapshot()) : Finding.hidden(component);
    }

    Finding checkGpus(String component) {
        return withHardware(component, cluster -> new GpuOfferCheck(cluster).check(component));
    }

    Finding checkGpuKinds(String component) {
        Predicate<String> runtimeClassExists = name -> api.list(RuntimeClass.class, "", "").stream()
                .anyMatch(each -> each.name().equals(name));
        return withHardware(component, cluster -> new GpuKindCheck(cluster, runtimeClassExists).check(component));
    }

    Finding checkNodes(String component) {
        return withHardware(component, cluster -> checkNodes(component, cluster));
    }

    private static Finding checkNodes(String component, ClusterSnapshot cluster) {
        List<NodeSummary> nodes = NodeSummary.pools(cluster).stream()
                .flatMap(group -> group.nodes().stream())
                .toList();
        long serving = nodes.stream().filter(NodeSummary::inService).count();
        List<String> unused = cluster.all(GpuKind.class).stream()
                .map(StoredObject::name)
                .filter(kind -> nodes.stream()
                        .noneMatch(node ->
                                WireValues.splitList(node.gpuKinds(), ",").contains(kind)))
                .toList();
        String detail = serving + " of " + nodes.size() + " are in service";
        if (serving == 0) {
            return new Finding(component, Health.WARNING, detail, "kubectl get nodes");
        }
        return unused.isEmpty()
                ? new Finding(component, Health.OK, detail, "")
                : new Finding(
                        component,
                        Health.WARNING,
                        detail + ", and none has the GpuKind " + String.join(", ", unused),
                        "check the kind's nodeSelector, and the vendor's device plugin");
    }
}
