package io.merapi.simulation.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * What a pod template asked of merapi.io/gpu. The services rewrite the request itself, so the checkers read it from
 * annotations of their own, which pass through untouched.
 */
public final class AnyGpuRequest {
    private static final String GIBIBYTES = "example.org/gpu-gibibytes";
    private static final String MEMORY = "merapi.io/gpu-memory";
    private static final String IN_FRAMEWORK_JOB = "example.org/in-framework-job";

    private AnyGpuRequest() {}

    /** Adds the memory to a template that asks for merapi.io/gpu. With 0 it names no amount. */
    public static ObjectNode withMemory(ObjectNode template, int gibibytes) {
        template.withObject("/metadata/annotations").put(GIBIBYTES, Integer.toString(gibibytes));
        if (gibibytes > 0) {
            template.withObject("/spec/containers/0/resources/requests").put(MEMORY, gibibytes + "Gi");
        }
        return template;
    }

    /** Adds the memory of that many pods to the group's minResources, as an operator that sums up requests does. */
    public static void copyToGroup(JsonNode template, int pods, ObjectNode group) {
        if (isIn(template)) {
            group.withObject("/metadata/annotations")
                    .set(GIBIBYTES, annotations(template).get(GIBIBYTES));
        }
        if (gibibytes(template) > 0) {
            group.withObject("/spec/minResources").put(MEMORY, gibibytes(template) * pods + "Gi");
        }
    }

    /** Whether the pod's owner would make another at no cost, so that the pod may be replaced to get another model. */
    public static boolean isReplaceable(JsonNode pod) {
        return isIn(pod) && pod.at("/metadata/ownerReferences/0/kind").asText().equals("ReplicaSet");
    }

    public static void markAsInFrameworkJob(JsonNode template) {
        template.withObject("/metadata/annotations").put(IN_FRAMEWORK_JOB, "true");
    }

    public static boolean isIn(JsonNode pod) {
        return annotations(pod).has(GIBIBYTES);
    }

    public static boolean isInFrameworkJob(JsonNode pod) {
        return annotations(pod).has(IN_FRAMEWORK_JOB);
    }

    /** It is 0 if the pod named no amount, or asked for a vendor's resource. */
    public static int gibibytes(JsonNode pod) {
        return annotations(pod).path(GIBIBYTES).asInt();
    }

    private static JsonNode annotations(JsonNode pod) {
        return pod.path("metadata").path("annotations");
    }
}
