package io.merapi.api.vgpu;

import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cards that a node registers in {@link VgpuKeys#REGISTER}: {@code UUID,SLOTS,MEMORY,TYPE,HEALTHY,MODE:} for each.
 *
 * @param cards in the order of their indexes; empty if the annotation is absent or malformed
 * @param mig whether the device plugin partitions the cards by dynamic MIG
 * @param malformed whether the node has the annotation, and it cannot be read
 */
public record VgpuNode(List<VgpuCard> cards, boolean mig, boolean malformed) {
    public static final VgpuNode NONE = new VgpuNode(List.of(), false, false);

    /** Far more than any machine has. It bounds the work of choosing cards. */
    public static final int MAX_CARDS = 128;

    private static final VgpuNode MALFORMED = new VgpuNode(List.of(), false, true);
    private static final int FIELDS = 6;
    private static final Set<String> TRUE = Set.of("1", "t", "T", "true", "True", "TRUE");

    /** A UUID goes into pods' ledgers, so it may hold none of their separators. */
    private static final Pattern UUID = Pattern.compile("[^;\\[\\s]{1,128}");

    /** One malformed record voids the node, because the other cards' indexes and the node's mode are then in doubt. */
    public static VgpuNode parse(@Nullable String register) {
        List<String> records = WireValues.splitList(register, ":");
        if (records.isEmpty() || records.size() > MAX_CARDS) {
            return records.isEmpty() ? NONE : MALFORMED;
        }
        Map<String, VgpuCard> byUuid = new LinkedHashMap<>();
        boolean mig = false;
        for (String record : records) {
            String[] fields = record.split(",", FIELDS + 1);
            if (fields.length < FIELDS || !UUID.matcher(fields[0]).matches()) {
                return MALFORMED;
            }
            var card = new VgpuCard(
                    fields[0],
                    Names.parseCanonicalInt(fields[1]),
                    Names.parseCanonicalInt(fields[2]),
                    fields[3],
                    TRUE.contains(fields[4]));
            if (card.slots() < 0 || card.memory() < 0 || byUuid.put(card.uuid(), card) != null) {
                return MALFORMED;
            }
            mig = fields[5].equals(VgpuKeys.MIG_MODE);
        }
        return new VgpuNode(List.copyOf(byUuid.values()), mig, false);
    }

    /** Why the node can take no vGPU pod, as the rest of a sentence that starts with "nodes". Null if it can. */
    public @Nullable String unusableReason(Map<String, Long> allocatable, VgpuResources names) {
        if (cards.isEmpty()) {
            return malformed ? "have a malformed annotation " + VgpuKeys.REGISTER : "register no vGPU cards";
        }
        if (mig) {
            return "partition their cards by dynamic MIG, which this scheduler does not support";
        }
        return Stream.of(names.number(), names.memory(), names.cores())
                .filter(resource -> allocatable.getOrDefault(resource, 0L) <= 0)
                .findFirst()
                .map(resource -> "register vGPU cards but offer no " + resource
                        + (resource.equals(names.memory())
                                ? " (a kubelet drops more than about 60,000 units, so raise gpuMemoryFactor)"
                                : ""))
                .orElse(null);
    }
}
