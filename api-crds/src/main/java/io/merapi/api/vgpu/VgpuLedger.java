package io.merapi.api.vgpu;

import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The cards that a pod was given, as in {@link VgpuKeys#LEDGER}: {@code UUID,NVIDIA,MEMORY,CORES:} for each card, with
 * {@code ;} between containers.
 *
 * @param containers a part for each container of the pod. Volcano leaves out the parts of those that ask for no card
 */
public record VgpuLedger(List<List<Entry>> containers) {
    public static final VgpuLedger NONE = new VgpuLedger(List.of());

    private static final int MAX_LENGTH = 32 * 1024;

    /** One container's part of one card. */
    public record Entry(String uuid, long memory, int cores) {}

    /** A ledger that is absent or malformed is {@link #NONE}. */
    public static VgpuLedger parse(@Nullable String text) {
        if (text == null || text.isEmpty() || text.length() > MAX_LENGTH) {
            return NONE;
        }
        List<List<Entry>> containers = new ArrayList<>();
        for (String part : text.split(";", -1)) {
            List<Entry> entries = new ArrayList<>();
            for (String record : WireValues.splitList(part, ":")) {
                String[] fields = record.split(",", -1);
                if (fields.length < 4
                        || Names.parseCanonicalInt(fields[2]) < 0
                        || Names.parseCanonicalInt(fields[3]) < 0) {
                    return NONE;
                }
                // Under dynamic MIG, the partition follows the card's UUID in brackets.
                entries.add(new Entry(
                        fields[0].split("\\[", 2)[0], Integer.parseInt(fields[2]), Integer.parseInt(fields[3])));
            }
            containers.add(List.copyOf(entries));
        }
        return new VgpuLedger(List.copyOf(containers));
    }

    /**
     * The ledger of a pod in which one container asks for these cards. The device plugin takes part <i>i</i> for
     * container <i>i</i>, so every other container gets an empty part.
     */
    public static VgpuLedger of(List<VgpuRequest> containers, List<Entry> cards) {
        return new VgpuLedger(containers.stream()
                .map(container -> container.cards() > 0 ? cards : List.<Entry>of())
                .toList());
    }

    /** Volcano's ledger and ours are equal in this form, if they give the same cards. */
    public VgpuLedger withoutEmptyParts() {
        return new VgpuLedger(
                containers.stream().filter(part -> !part.isEmpty()).toList());
    }

    public String format() {
        return containers.stream()
                .map(part -> part.stream()
                        .map(entry ->
                                entry.uuid() + "," + VgpuKeys.NVIDIA + "," + entry.memory() + "," + entry.cores() + ":")
                        .collect(Collectors.joining()))
                .collect(Collectors.joining(";"));
    }

    /** The annotations of the pod's Binding, by which the device plugin finds the pod and its cards. */
    public Map<String, String> bindingAnnotations(String node, Instant now) {
        String seconds = Long.toString(now.getEpochSecond());
        return new TreeMap<>(Map.of(
                VgpuKeys.NODE,
                node,
                VgpuKeys.LEDGER,
                format(),
                VgpuKeys.TO_ALLOCATE,
                format(),
                VgpuKeys.ASSIGNED_TIME,
                seconds,
                VgpuKeys.BIND_TIME,
                seconds,
                VgpuKeys.BIND_PHASE,
                VgpuKeys.ALLOCATING));
    }

    /**
     * What a bound pod uses of its node's cards. Whoever may write the pod can forge its ledger, but cannot change its
     * limits. So the ledger says which cards, and each amount is at least what the limits ask for.
     *
     * @param asked each container's request
     * @return null unless the ledger gives each container as many distinct cards of this node as it asks for
     */
    public @Nullable List<Entry> verified(List<VgpuRequest> asked, List<VgpuCard> cards) {
        List<VgpuRequest> requests =
                asked.stream().filter(request -> request.cards() > 0).toList();
        List<List<Entry>> parts = withoutEmptyParts().containers();
        if (parts.size() != requests.size()) {
            return null;
        }
        List<Entry> used = new ArrayList<>();
        for (int position = 0; position < parts.size(); position++) {
            VgpuRequest request = requests.get(position);
            Map<String, VgpuCard> left = new HashMap<>();
            cards.forEach(card -> left.put(card.uuid(), card));
            if (parts.get(position).size() != request.cards()) {
                return null;
            }
            for (Entry entry : parts.get(position)) {
                VgpuCard card = left.remove(entry.uuid());
                if (card == null) {
                    return null;
                }
                used.add(new Entry(
                        entry.uuid(),
                        Math.min(card.memory(), Math.max(entry.memory(), request.memoryOn(card))),
                        Math.min(VgpuCard.CORES, Math.max(entry.cores(), request.cores()))));
            }
        }
        return used;
    }
}
