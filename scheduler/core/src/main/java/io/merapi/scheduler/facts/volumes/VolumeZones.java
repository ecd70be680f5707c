package io.merapi.scheduler.facts.volumes;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The zones and regions in which a volume can be used, according to its labels. */
public record VolumeZones(Map<String, List<String>> allowed) {
    public static final String ZONE = "topology.kubernetes.io/zone";
    public static final String REGION = "topology.kubernetes.io/region";
    static final String BETA_ZONE = "failure-domain.beta.kubernetes.io/zone";
    static final String BETA_REGION = "failure-domain.beta.kubernetes.io/region";

    private static final List<String> KEYS = List.of(ZONE, REGION, BETA_ZONE, BETA_REGION);
    private static final Map<String, String> STABLE_KEYS = Map.of(BETA_ZONE, ZONE, BETA_REGION, REGION);

    /** A label that lists an empty name is ignored. */
    public static VolumeZones of(Map<String, String> volumeLabels) {
        var allowed = new HashMap<String, List<String>>();
        for (String key : KEYS) {
            List<String> names = splitLabel(volumeLabels.getOrDefault(key, ""));
            if (!names.contains("")) {
                allowed.put(key, names);
            }
        }
        return new VolumeZones(allowed);
    }

    static List<String> splitLabel(String label) {
        return List.of(label.split("__", -1));
    }

    /** A node with no zone or region label at all matches, because its cluster is taken to have one zone. */
    public boolean matches(Map<String, String> nodeLabels) {
        for (Map.Entry<String, List<String>> label : allowed.entrySet()) {
            String key = label.getKey();
            String place = nodeLabels.get(nodeLabels.containsKey(key) ? key : STABLE_KEYS.getOrDefault(key, key));
            if (place == null || !label.getValue().contains(place)) {
                return KEYS.stream().noneMatch(nodeLabels::containsKey);
            }
        }
        return true;
    }
}
