package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.storage.CSINode;
import io.fabric8.kubernetes.api.model.storage.CSINodeDriver;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A CSINode.
 *
 * @param limits how many volumes each driver can attach, for the drivers that report a limit
 * @param migrated the in-tree plugins that CSI drivers have replaced on this node
 */
public record CsiNodeFacts(ObjectRef ref, Map<String, Integer> limits, Set<InTreeVolumePlugin> migrated)
        implements StorageFacts {
    private static final String MIGRATED_PLUGINS = "storage.alpha.kubernetes.io/migrated-plugins";

    public static CsiNodeFacts of(CSINode node) {
        var limits = new HashMap<String, Integer>();
        for (CSINodeDriver driver : WireValues.listOrEmpty(
                node.getSpec() == null ? null : node.getSpec().getDrivers())) {
            if (driver.getAllocatable() != null && driver.getAllocatable().getCount() != null) {
                limits.put(
                        WireValues.textOr(driver.getName(), ""),
                        driver.getAllocatable().getCount());
            }
        }
        String plugins =
                WireValues.mapOrEmpty(node.getMetadata().getAnnotations()).getOrDefault(MIGRATED_PLUGINS, "");
        return new CsiNodeFacts(
                ObjectRef.of(node.getMetadata()),
                Map.copyOf(limits),
                Arrays.stream(plugins.split(",", -1))
                        .map(InTreeVolumePlugin::named)
                        .filter(Objects::nonNull)
                        .collect(Collectors.toUnmodifiableSet()));
    }

    /**
     * Portworx is the only in-tree plugin that a node may still run. Its volumes count only where it has been migrated.
     */
    public boolean countsTowardLimit(CsiVolumeId volume) {
        return limits.containsKey(volume.driver())
                && (volume.plugin() != InTreeVolumePlugin.PORTWORX || migrated.contains(InTreeVolumePlugin.PORTWORX));
    }
}
