package io.merapi.api.gpu;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The rule that all tasks of a job get GPUs of one vendor. The ranks of a framework talk through one vendor's library,
 * and usually run one image.
 *
 * @param possible for each task that asks for {@code merapi.io/gpu}, the vendors of the kinds that meet its request
 * @param named for each task that asks for a vendor's resource, that vendor
 */
public record GpuVendorRule(Map<String, Set<String>> possible, Map<String, Set<String>> named) {
    /** The end of a message that names the rule. */
    public static final String HOW_TO_ALLOW_A_MIX =
            "the annotation " + Keys.MIX_GPU_VENDORS + ": \"true\" allows a mix";

    private static final int MAX_TASKS_LISTED = 5;

    /**
     * A task that no kind suits is left out, because it has that to report whatever the vendor. So is one that names no
     * vendor's resource.
     */
    public GpuVendorRule {
        possible = withoutEmpty(possible);
        named = withoutEmpty(named);
    }

    private static Map<String, Set<String>> withoutEmpty(Map<String, Set<String>> byTask) {
        var kept = new LinkedHashMap<>(byTask);
        kept.values().removeIf(Set::isEmpty);
        return kept;
    }

    /** Whether the annotations allow several vendors. To allow several kinds is enough, unless they say otherwise. */
    public static boolean allowsMix(Function<String, @Nullable String> annotations) {
        String mixes = annotations.apply(Keys.MIX_GPU_VENDORS);
        return "true".equals(mixes) || (!"false".equals(mixes) && "true".equals(annotations.apply(Keys.MIX_GPU_KINDS)));
    }

    public static Set<String> vendorsOf(Collection<ResolvedGpuKind> kinds) {
        return kinds.stream().map(kind -> kind.spec().vendor()).collect(Collectors.toCollection(TreeSet::new));
    }

    /**
     * The vendors whose GPUs a pod asks for by their resource's name.
     *
     * @param kindLabel the pod's label merapi.io/gpu-kind, or empty. It decides if kinds of several vendors have one
     *     resource, as with a generic device plugin
     */
    public static Set<String> vendorsNamed(
            Map<String, Long> requests, String kindLabel, Collection<ResolvedGpuKind> kinds) {
        var vendors = new TreeSet<String>();
        requests.forEach((resource, amount) -> {
            if (amount <= 0) {
                return;
            }
            List<ResolvedGpuKind> offering = kinds.stream()
                    .filter(kind -> kind.spec().resourceName().equals(resource))
                    .filter(kind -> kindLabel.isEmpty() || kind.name().equals(kindLabel))
                    .toList();
            vendors.addAll(vendorsOf(offering));
            if (offering.isEmpty() && VendorLabels.isGpu(resource)) {
                vendors.add(GpuKindSpec.vendorOf(resource));
            }
        });
        return vendors;
    }

    /** The vendors that the tasks name. A job that names several has asked for that mix. */
    public Set<String> namedVendors() {
        return union(named);
    }

    /** The vendors that some task could have, if there were no rule. */
    public Set<String> possibleVendors() {
        return union(possible);
    }

    /** The vendors that suit every task which asks for {@code merapi.io/gpu}, and agree with those that are named. */
    public Set<String> suitableVendors() {
        Set<String> suitable = possibleVendors();
        possible.values().forEach(suitable::retainAll);
        if (!named.isEmpty()) {
            suitable.retainAll(namedVendors());
        }
        return suitable;
    }

    private static Set<String> union(Map<String, Set<String>> byTask) {
        return byTask.values().stream().flatMap(Set::stream).collect(Collectors.toCollection(TreeSet::new));
    }

    /** For a job without {@link #suitableVendors}. Of tasks that can have the same vendors, the first is named. */
    public String explainNoVendor() {
        Map<Set<String>, String> examples = new LinkedHashMap<>();
        named.forEach((task, vendors) -> examples.putIfAbsent(vendors, describe(task, "asks for", vendors)));
        possible.forEach((task, vendors) -> examples.putIfAbsent(vendors, describe(task, "can use", vendors)));
        return "the job's tasks must have GPUs of one vendor, and none suits them all: "
                + examples.values().stream().limit(MAX_TASKS_LISTED).collect(Collectors.joining(", "))
                + (examples.size() > MAX_TASKS_LISTED ? ", and more" : "") + "; " + HOW_TO_ALLOW_A_MIX;
    }

    private static String describe(String task, String verb, Set<String> vendors) {
        return "task " + WireValues.quote(task) + " " + verb + " " + String.join(" or ", vendors);
    }
}
