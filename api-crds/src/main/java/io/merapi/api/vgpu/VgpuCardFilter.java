package io.merapi.api.vgpu;

import io.merapi.api.WireValues;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The cards that a pod's annotations let it use. An empty list sets no limit.
 *
 * @param types parts of a card's type, in upper case
 */
public record VgpuCardFilter(
        List<String> types, List<String> avoidedTypes, Set<String> uuids, Set<String> avoidedUuids) {
    public static final VgpuCardFilter ANY = new VgpuCardFilter(List.of(), List.of(), Set.of(), Set.of());

    /** Bounds the work, which is types x cards. */
    static final int MAX_TYPES = 100;

    /** As in Volcano, the types to avoid are not read if there are types to use. Both lists of UUIDs apply. */
    static VgpuCardFilter of(Map<String, String> annotations) {
        List<String> types = types(annotations, VgpuKeys.USE_TYPES);
        return new VgpuCardFilter(
                types,
                types.isEmpty() ? types(annotations, VgpuKeys.AVOID_TYPES) : List.of(),
                Set.copyOf(WireValues.splitList(annotations.get(VgpuKeys.USE_UUIDS), ",")),
                Set.copyOf(WireValues.splitList(annotations.get(VgpuKeys.AVOID_UUIDS), ",")));
    }

    private static List<String> types(Map<String, String> annotations, String key) {
        return WireValues.splitList(annotations.getOrDefault(key, "").toUpperCase(Locale.ROOT), ",");
    }

    boolean accepts(VgpuCard card) {
        return acceptsType(card) && acceptsUuid(card.uuid());
    }

    /** Whether the card is usable and of an accepted type, whatever its UUID. */
    public boolean acceptsType(VgpuCard card) {
        return card.isUsable() && (types.isEmpty() || hasAny(card, types)) && !hasAny(card, avoidedTypes);
    }

    public boolean acceptsUuid(String uuid) {
        return (uuids.isEmpty() || uuids.contains(uuid)) && !avoidedUuids.contains(uuid);
    }

    public boolean limitsUuids() {
        return !uuids.isEmpty() || !avoidedUuids.isEmpty();
    }

    private static boolean hasAny(VgpuCard card, List<String> types) {
        return !types.isEmpty() && types.stream().anyMatch(card.type().toUpperCase(Locale.ROOT)::contains);
    }

    /** The annotations that set a limit. */
    List<String> annotations() {
        return Stream.of(
                        Map.entry(VgpuKeys.USE_TYPES, types),
                        Map.entry(VgpuKeys.AVOID_TYPES, avoidedTypes),
                        Map.entry(VgpuKeys.USE_UUIDS, uuids),
                        Map.entry(VgpuKeys.AVOID_UUIDS, avoidedUuids))
                .filter(limit -> !limit.getValue().isEmpty())
                .map(Map.Entry::getKey)
                .toList();
    }
}
