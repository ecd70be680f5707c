package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DraFacts;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The resources, such as nvidia.com/gpu, that stand for the devices of a DeviceClass. kube-scheduler makes a claim for a pod
 * that requests one. This scheduler does not, and needs them only to say why such a pod waits.
 */
public final class ExtendedResourceClasses {
    /** Every class can be requested by this prefix and its name. */
    private static final String IMPLICIT_PREFIX = "deviceclass.resource.kubernetes.io/";

    private final Map<ObjectRef, String> resourceByClass = new HashMap<>();

    /** Returns whether any answer may now be different. */
    public boolean apply(DraFacts facts) {
        if (facts instanceof DeviceClassFacts deviceClass
                && !deviceClass.extendedResource().isEmpty()) {
            return !deviceClass
                    .extendedResource()
                    .equals(resourceByClass.put(facts.ref(), deviceClass.extendedResource()));
        }
        return resourceByClass.remove(facts.ref()) != null;
    }

    /** The name of a class that the resource stands for. */
    public Optional<String> classOf(String resource) {
        if (resource.startsWith(IMPLICIT_PREFIX)) {
            return Optional.of(resource.substring(IMPLICIT_PREFIX.length()));
        }
        return resourceByClass.entrySet().stream()
                .filter(entry -> entry.getValue().equals(resource))
                .map(entry -> entry.getKey().name())
                .min(Comparator.naturalOrder());
    }
}
