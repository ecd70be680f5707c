package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Rules about persistent volumes, all of one CSI driver. The real controller binds the claims. */
final class VolumeRules {
    private static final String STORAGE = "storage.k8s.io/v1";
    private static final String DRIVER = "$.csi.test";
    private static final String REGION = "topology.kubernetes.io/region";
    private static final String OLD_ZONE = "failure-domain.beta.kubernetes.io/zone";

    private final Draft draft;
    private final Dice dice;
    private final Map<Integer, Integer> freeVolumesBySize = new HashMap<>();

    VolumeRules(Draft draft) {
        this.draft = draft;
        this.dice = draft.dice();
    }

    Runnable bound() {
        for (int left = dice.number(1, 2, 2); left > 0; left--) {
            ObjectNode volume = volume("", "ReadWriteOnce", 1);
            confine(volume, dice.times(dice.number(1, 1, 2), this::term));
            mount(draft.pod(), claimOf(volume));
        }
        return this::unmount;
    }

    private String term() {
        return "{matchExpressions: %s}".formatted(dice.times(dice.number(1, 1, 2), () -> switch (dice.between(0, 5)) {
            case 0, 1 -> onHost(dice.pick(draft.nodes()));
            case 2 -> "{key: %s, operator: %s}".formatted(Draft.RACK, dice.pick("Exists", "Exists", "DoesNotExist"));
            case 3 -> "{key: %s, operator: NotIn, values: [%s]}".formatted(Draft.ZONE, draft.domain());
            default -> "{key: %s, operator: In, values: %s}".formatted(Draft.ZONE, dice.times(2, draft::domain));
        }));
    }

    Runnable zones() {
        for (ObjectNode node : draft.nodes()) {
            if (dice.chance(70)) {
                draft.label(node, REGION, dice.pick("north", "north", "south"));
            }
            if (dice.chance(20)) {
                draft.label(node, OLD_ZONE, draft.domain());
            }
        }
        for (int left = dice.number(1, 1, 2); left > 0; left--) {
            ObjectNode volume = volume("", "ReadWriteOnce", 1);
            draft.label(
                    volume,
                    dice.pick(Draft.ZONE, Draft.ZONE, OLD_ZONE),
                    String.join("__", dice.times(dice.between(1, 2), draft::domain)));
            if (dice.chance(25)) {
                draft.label(volume, REGION, "north");
            }
            mount(draft.pod(), claimOf(volume));
        }
        return this::unmount;
    }

    Runnable firstConsumer() {
        boolean provisions = dice.chance(55);
        ObjectNode storageClass = storageClass(provisions ? DRIVER : "kubernetes.io/no-provisioner");
        String className = Draft.nameOf(storageClass);
        if (provisions) {
            limitProvisioning(storageClass);
        }
        if (!provisions || dice.chance(25)) {
            draft.nodes().forEach(node -> dice.times(dice.number(1, 1, 2), () -> freeVolume(className, node)));
        }
        for (int left = dice.number(1, 1, 2); left > 0; left--) {
            String spec = claimSpec(className, "ReadWriteOnce", dice.between(1, 3))
                    + dice.maybe(provisions ? 0 : 20, ", selector: {matchLabels: {speed: fast}}");
            if (dice.chance(15)) {
                draft.merge(draft.spec(), """
                    volumes: [{name: scratch%d, ephemeral: {volumeClaimTemplate: {metadata: {labels: {case: $}}, spec: {%s}}}}]
                    """.formatted(left, spec));
            } else {
                mount(draft.pod(), claim(spec));
            }
        }
        return this::unmount;
    }

    private void limitProvisioning(ObjectNode storageClass) {
        boolean tracked = dice.chance(60);
        if (!tracked || dice.chance(30)) {
            draft.merge(
                    storageClass,
                    "allowedTopologies: "
                            + dice.some(dice.between(1, 2), List.of("$-a", "$-b", "$-c")).stream()
                                    .map(zone -> "{matchLabelExpressions: [{key: %s, values: [%s]}]}"
                                            .formatted(Draft.ZONE, zone))
                                    .toList());
        }
        // Capacities count only if the driver says that it publishes them.
        draft.add(STORAGE, "CSIDriver", DRIVER, "spec: {storageCapacity: %s}".formatted(tracked));
        for (ObjectNode node : draft.nodes()) {
            if (dice.chance(tracked ? 85 : 30)) {
                draft.addNamespaced(STORAGE, "CSIStorageCapacity", draft.fresh("capacity"), """
                    storageClassName: %s, nodeTopology: {matchLabels: {%s}}, capacity: %dGi, %s
                    """.formatted(
                        Draft.nameOf(storageClass),
                        dice.chance(75) ? Draft.HOST + ": " + Draft.nameOf(node) : Draft.ZONE + ": " + draft.domain(),
                        dice.between(1, 3),
                        dice.maybe(30, "maximumVolumeSize: " + dice.between(1, 2) + "Gi")));
            }
        }
    }

    private ObjectNode freeVolume(String className, ObjectNode node) {
        int gibibytes = dice.between(1, 4);
        ObjectNode volume = volume(className, dice.chance(90) ? "ReadWriteOnce" : "ReadOnlyMany", gibibytes);
        // Of two that are equally small, kube-scheduler takes either, which can decide the next claim's fate.
        long bytes = ((long) gibibytes << 30) + freeVolumesBySize.merge(gibibytes, 1, Integer::sum) - 1;
        draft.merge(volume, "spec: {capacity: {storage: '%d'}}".formatted(bytes));
        confine(volume, List.of(dice.chance(85) ? "{matchExpressions: [%s]}".formatted(onHost(node)) : term()));
        draft.label(volume, "speed", dice.pick("fast", "fast", "slow"));
        if (dice.chance(15)) {
            draft.merge(
                    volume,
                    dice.pick("spec: {volumeMode: Block}", "spec: {claimRef: {namespace: default, name: $-another}}"));
        }
        return volume;
    }

    Runnable attachLimits() {
        List<String> own = dice.times(
                dice.number(1, 1, 2),
                () -> dice.chance(75)
                        ? claimOf(volume("", "ReadWriteMany", 1))
                        : claim(claimSpec(Draft.nameOf(storageClass(DRIVER)), "ReadWriteMany", 1)));
        own.forEach(claim -> mount(draft.pod(), claim));
        // Wherever it is used, and by however many, it is one attachment.
        ObjectNode shared = volume("", "ReadWriteMany", 1);
        String sharedClaim = claimOf(shared);
        if (dice.chance(30)) {
            mount(draft.pod(), sharedClaim);
        }
        for (ObjectNode node : draft.nodes()) {
            for (int left = dice.number(0, 1, 1, 2); left > 0; left--) {
                ObjectNode resident = draft.addResident(node);
                mount(resident, dice.chance(80) ? sharedClaim : claimOf(volume("", "ReadWriteOnce", 1)));
                draft.age(resident);
            }
            if (dice.chance(15)) {
                draft.add(
                        STORAGE,
                        "VolumeAttachment",
                        draft.fresh("attachment"),
                        "spec: {attacher: %s, nodeName: %s, source: {persistentVolumeName: %s}}"
                                .formatted(DRIVER, Draft.nameOf(node), Draft.nameOf(shared)));
            }
            if (dice.chance(95)) {
                draft.add(
                        STORAGE,
                        "CSINode",
                        Draft.nameOf(node),
                        "spec: {drivers: [{name: %s, nodeID: id, %s}]}"
                                .formatted(
                                        dice.chance(95) ? DRIVER : "other.csi.test",
                                        dice.maybe(
                                                95,
                                                "allocatable: {count: %d}"
                                                        .formatted(own.size() + dice.number(-1, 0, 0, 0, 1)))));
            }
        }
        return this::unmount;
    }

    /** This rule excludes every node or none, so the contrast of a claim that is free is one that is taken. */
    Runnable oncePod() {
        String taken = claimOf(volume("", "ReadWriteOncePod", 1));
        ObjectNode holder = draft.addResident(dice.pick(draft.nodes()));
        mount(holder, taken);
        if (dice.chance(50)) {
            if (dice.chance(30)) {
                draft.merge(holder, "metadata: {deletionGracePeriodSeconds: 3600}");
            }
            mount(draft.pod(), taken);
            return this::unmount;
        }
        boolean oncePod = dice.chance(80);
        String free = claimOf(volume("", oncePod ? "ReadWriteOncePod" : "ReadWriteOnce", 1));
        mount(draft.pod(), free);
        ObjectNode other = draft.addResident(dice.pick(draft.nodes()));
        mount(other, free);
        if (oncePod) {
            // In another namespace, the name is another claim's.
            draft.merge(
                    other,
                    dice.pick(
                            "status: {phase: Succeeded}",
                            "status: {phase: Failed}",
                            "metadata: {namespace: %s}"
                                    .formatted(draft.namespaces().blue())));
        }
        return () -> mount(draft.pod(), taken);
    }

    private ObjectNode storageClass(String provisioner) {
        return draft.add(
                STORAGE,
                "StorageClass",
                draft.fresh("class"),
                "provisioner: %s, volumeBindingMode: WaitForFirstConsumer".formatted(provisioner));
    }

    private ObjectNode volume(String className, String mode, int gibibytes) {
        String name = draft.fresh("volume");
        return draft.add("v1", "PersistentVolume", name, """
            spec: {storageClassName: '%s', accessModes: [%s], capacity: {storage: %dGi}, csi: {driver: %s, volumeHandle: %s}}
            """.formatted(className, mode, gibibytes, DRIVER, name));
    }

    private void confine(ObjectNode volume, List<String> terms) {
        draft.merge(volume, "spec: {nodeAffinity: {required: {nodeSelectorTerms: %s}}}".formatted(terms));
    }

    private static String onHost(ObjectNode node) {
        return "{key: %s, operator: In, values: [%s]}".formatted(Draft.HOST, Draft.nameOf(node));
    }

    private String claimOf(ObjectNode volume) {
        return claim(
                claimSpec("", volume.at("/spec/accessModes/0").asText(), 1) + ", volumeName: " + Draft.nameOf(volume));
    }

    private static String claimSpec(String className, String mode, int gibibytes) {
        return "storageClassName: '%s', accessModes: [%s], resources: {requests: {storage: %dGi}}"
                .formatted(className, mode, gibibytes);
    }

    private String claim(String spec) {
        return Draft.nameOf(
                draft.addNamespaced("v1", "PersistentVolumeClaim", draft.fresh("claim"), "spec: {" + spec + "}"));
    }

    private void mount(ObjectNode pod, String claim) {
        draft.merge(
                pod, "spec: {volumes: [{name: %s, persistentVolumeClaim: {claimName: %s}}]}".formatted(claim, claim));
    }

    private void unmount() {
        draft.spec().remove("volumes");
    }
}
