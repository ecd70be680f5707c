package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Generates cases for persistent volumes, all of one CSI driver. The real PV controller binds the claims. */
final class VolumeCaseGenerator {
    private static final String STORAGE = "storage.k8s.io/v1";
    private static final String DRIVER = "$.csi.test";
    private static final String REGION = "topology.kubernetes.io/region";
    private static final String OLD_ZONE = "failure-domain.beta.kubernetes.io/zone";

    private final CaseBuilder builder;
    private final SeededRandom random;
    private final Map<Integer, Integer> freeVolumesBySize = new HashMap<>();

    VolumeCaseGenerator(CaseBuilder builder) {
        this.builder = builder;
        this.random = builder.random();
    }

    Runnable bound() {
        for (int left = random.pickInt(1, 2, 2); left > 0; left--) {
            ObjectNode volume = volume("", "ReadWriteOnce", 1);
            setNodeAffinity(volume, random.repeat(random.pickInt(1, 1, 2), this::term));
            mount(builder.pod(), claimOf(volume));
        }
        return this::unmount;
    }

    private String term() {
        return "{matchExpressions: %s}".formatted(random.repeat(random.pickInt(1, 1, 2), () -> switch (random.between(
                0, 5)) {
            case 0, 1 -> onHost(random.pick(builder.nodes()));
            case 2 ->
                "{key: %s, operator: %s}".formatted(CaseBuilder.RACK, random.pick("Exists", "Exists", "DoesNotExist"));
            case 3 -> "{key: %s, operator: NotIn, values: [%s]}".formatted(CaseBuilder.ZONE, builder.randomDomain());
            default ->
                "{key: %s, operator: In, values: %s}"
                        .formatted(CaseBuilder.ZONE, random.repeat(2, builder::randomDomain));
        }));
    }

    Runnable zones() {
        for (ObjectNode node : builder.nodes()) {
            if (random.chance(70)) {
                builder.label(node, REGION, random.pick("north", "north", "south"));
            }
            if (random.chance(20)) {
                builder.label(node, OLD_ZONE, builder.randomDomain());
            }
        }
        for (int left = random.pickInt(1, 1, 2); left > 0; left--) {
            ObjectNode volume = volume("", "ReadWriteOnce", 1);
            builder.label(
                    volume,
                    random.pick(CaseBuilder.ZONE, CaseBuilder.ZONE, OLD_ZONE),
                    String.join("__", random.repeat(random.between(1, 2), builder::randomDomain)));
            if (random.chance(25)) {
                builder.label(volume, REGION, "north");
            }
            mount(builder.pod(), claimOf(volume));
        }
        return this::unmount;
    }

    Runnable firstConsumer() {
        boolean provisions = random.chance(55);
        ObjectNode storageClass = storageClass(provisions ? DRIVER : "kubernetes.io/no-provisioner");
        String className = CaseBuilder.nameOf(storageClass);
        if (provisions) {
            limitProvisioning(storageClass);
        }
        if (!provisions || random.chance(25)) {
            builder.nodes().forEach(node -> random.repeat(random.pickInt(1, 1, 2), () -> freeVolume(className, node)));
        }
        for (int left = random.pickInt(1, 1, 2); left > 0; left--) {
            String spec = claimSpec(className, "ReadWriteOnce", random.between(1, 3))
                    + random.textOrEmpty(provisions ? 0 : 20, ", selector: {matchLabels: {speed: fast}}");
            if (random.chance(15)) {
                builder.merge(builder.spec(), """
                    volumes: [{name: scratch%d, ephemeral: {volumeClaimTemplate: {metadata: {labels: {case: $}}, spec: {%s}}}}]
                    """.formatted(left, spec));
            } else {
                mount(builder.pod(), claim(spec));
            }
        }
        return this::unmount;
    }

    private void limitProvisioning(ObjectNode storageClass) {
        boolean tracked = random.chance(60);
        if (!tracked || random.chance(30)) {
            builder.merge(
                    storageClass,
                    "allowedTopologies: "
                            + random.sample(random.between(1, 2), List.of("$-a", "$-b", "$-c")).stream()
                                    .map(zone -> "{matchLabelExpressions: [{key: %s, values: [%s]}]}"
                                            .formatted(CaseBuilder.ZONE, zone))
                                    .toList());
        }
        // Capacities count only if the driver says that it publishes them.
        builder.add(STORAGE, "CSIDriver", DRIVER, "spec: {storageCapacity: %s}".formatted(tracked));
        for (ObjectNode node : builder.nodes()) {
            if (random.chance(tracked ? 85 : 30)) {
                builder.addNamespaced(STORAGE, "CSIStorageCapacity", builder.uniqueName("capacity"), """
                    storageClassName: %s, nodeTopology: {matchLabels: {%s}}, capacity: %dGi, %s
                    """.formatted(
                                CaseBuilder.nameOf(storageClass),
                                random.chance(75)
                                        ? CaseBuilder.HOST + ": " + CaseBuilder.nameOf(node)
                                        : CaseBuilder.ZONE + ": " + builder.randomDomain(),
                                random.between(1, 3),
                                random.textOrEmpty(30, "maximumVolumeSize: " + random.between(1, 2) + "Gi")));
            }
        }
    }

    private ObjectNode freeVolume(String className, ObjectNode node) {
        int gibibytes = random.between(1, 4);
        ObjectNode volume = volume(className, random.chance(90) ? "ReadWriteOnce" : "ReadOnlyMany", gibibytes);
        // Sizes differ by a byte, because kube-scheduler picks either of two equal volumes, and that could decide
        // whether the next claim fits.
        long bytes = ((long) gibibytes << 30) + freeVolumesBySize.merge(gibibytes, 1, Integer::sum) - 1;
        builder.merge(volume, "spec: {capacity: {storage: '%d'}}".formatted(bytes));
        setNodeAffinity(
                volume, List.of(random.chance(85) ? "{matchExpressions: [%s]}".formatted(onHost(node)) : term()));
        builder.label(volume, "speed", random.pick("fast", "fast", "slow"));
        if (random.chance(15)) {
            builder.merge(
                    volume,
                    random.pick(
                            "spec: {volumeMode: Block}", "spec: {claimRef: {namespace: default, name: $-another}}"));
        }
        return volume;
    }

    Runnable attachLimits() {
        List<String> own = random.repeat(
                random.pickInt(1, 1, 2),
                () -> random.chance(75)
                        ? claimOf(volume("", "ReadWriteMany", 1))
                        : claim(claimSpec(CaseBuilder.nameOf(storageClass(DRIVER)), "ReadWriteMany", 1)));
        own.forEach(claim -> mount(builder.pod(), claim));
        // A volume counts as one attachment on a node, however many pods there use it.
        ObjectNode shared = volume("", "ReadWriteMany", 1);
        String sharedClaim = claimOf(shared);
        if (random.chance(30)) {
            mount(builder.pod(), sharedClaim);
        }
        for (ObjectNode node : builder.nodes()) {
            for (int left = random.pickInt(0, 1, 1, 2); left > 0; left--) {
                ObjectNode boundPod = builder.addBoundPod(node);
                mount(boundPod, random.chance(80) ? sharedClaim : claimOf(volume("", "ReadWriteOnce", 1)));
                builder.maybeEndOrTerminate(boundPod);
            }
            if (random.chance(15)) {
                builder.add(
                        STORAGE,
                        "VolumeAttachment",
                        builder.uniqueName("attachment"),
                        "spec: {attacher: %s, nodeName: %s, source: {persistentVolumeName: %s}}"
                                .formatted(DRIVER, CaseBuilder.nameOf(node), CaseBuilder.nameOf(shared)));
            }
            if (random.chance(95)) {
                builder.add(
                        STORAGE,
                        "CSINode",
                        CaseBuilder.nameOf(node),
                        "spec: {drivers: [{name: %s, nodeID: id, %s}]}"
                                .formatted(
                                        random.chance(95) ? DRIVER : "other.csi.test",
                                        random.textOrEmpty(
                                                95,
                                                "allocatable: {count: %d}"
                                                        .formatted(own.size() + random.pickInt(-1, 0, 0, 0, 1)))));
            }
        }
        return this::unmount;
    }

    /**
     * ReadWriteOncePod rejects every node or none. So if the case's claim is free, its variant mounts one that is in
     * use.
     */
    Runnable oncePod() {
        String taken = claimOf(volume("", "ReadWriteOncePod", 1));
        ObjectNode holder = builder.addBoundPod(random.pick(builder.nodes()));
        mount(holder, taken);
        if (random.chance(50)) {
            if (random.chance(30)) {
                builder.merge(holder, "metadata: {deletionGracePeriodSeconds: 3600}");
            }
            mount(builder.pod(), taken);
            return this::unmount;
        }
        boolean oncePod = random.chance(80);
        String free = claimOf(volume("", oncePod ? "ReadWriteOncePod" : "ReadWriteOnce", 1));
        mount(builder.pod(), free);
        ObjectNode other = builder.addBoundPod(random.pick(builder.nodes()));
        mount(other, free);
        if (oncePod) {
            // The other pod does not count as a user: it has finished, or it is in another namespace, where the name
            // means another claim.
            builder.merge(
                    other,
                    random.pick(
                            "status: {phase: Succeeded}",
                            "status: {phase: Failed}",
                            "metadata: {namespace: %s}"
                                    .formatted(builder.namespaces().blue())));
        }
        return () -> mount(builder.pod(), taken);
    }

    private ObjectNode storageClass(String provisioner) {
        return builder.add(
                STORAGE,
                "StorageClass",
                builder.uniqueName("class"),
                "provisioner: %s, volumeBindingMode: WaitForFirstConsumer".formatted(provisioner));
    }

    private ObjectNode volume(String className, String mode, int gibibytes) {
        String name = builder.uniqueName("volume");
        return builder.add("v1", "PersistentVolume", name, """
            spec: {storageClassName: '%s', accessModes: [%s], capacity: {storage: %dGi}, csi: {driver: %s, volumeHandle: %s}}
            """.formatted(className, mode, gibibytes, DRIVER, name));
    }

    private void setNodeAffinity(ObjectNode volume, List<String> terms) {
        builder.merge(volume, "spec: {nodeAffinity: {required: {nodeSelectorTerms: %s}}}".formatted(terms));
    }

    private static String onHost(ObjectNode node) {
        return "{key: %s, operator: In, values: [%s]}".formatted(CaseBuilder.HOST, CaseBuilder.nameOf(node));
    }

    private String claimOf(ObjectNode volume) {
        return claim(claimSpec("", volume.at("/spec/accessModes/0").asText(), 1) + ", volumeName: "
                + CaseBuilder.nameOf(volume));
    }

    private static String claimSpec(String className, String mode, int gibibytes) {
        return "storageClassName: '%s', accessModes: [%s], resources: {requests: {storage: %dGi}}"
                .formatted(className, mode, gibibytes);
    }

    private String claim(String spec) {
        return CaseBuilder.nameOf(builder.addNamespaced(
                "v1", "PersistentVolumeClaim", builder.uniqueName("claim"), "spec: {" + spec + "}"));
    }

    private void mount(ObjectNode pod, String claim) {
        builder.merge(
                pod, "spec: {volumes: [{name: %s, persistentVolumeClaim: {claimName: %s}}]}".formatted(claim, claim));
    }

    private void unmount() {
        builder.spec().remove("volumes");
    }
}
