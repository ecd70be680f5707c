package io.merapi.simulation.placement;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What QueuePolicies allow, worked out from the raw objects, each map by name. It shares no code with the scheduler.
 */
public record QueueAccessRules(
        Map<String, ObjectView> policies, Map<String, ObjectView> queues, Map<String, ObjectView> namespaces) {

    public boolean admitsNamespace(String queue) {
        ObjectView namespace = namespaces.get(RecordedObjects.NAMESPACE);
        return specsFor(queue)
                .flatMap(spec -> spec.at("/namespaceSelector/matchExpressions").valueStream())
                .allMatch(expression -> namespace != null
                        && !namespace.label("team").isEmpty()
                        && lists(expression.path("values"), namespace.label("team"))
                                == expression.path("operator").asText().equals("In"));
    }

    public boolean allowsClass(String queue, String priorityClass) {
        return priorityClass.isEmpty()
                || specsFor(queue)
                        .filter(spec -> spec.has("priorityClasses"))
                        .allMatch(spec -> lists(spec.get("priorityClasses"), priorityClass));
    }

    private static boolean lists(JsonNode names, String name) {
        return names.valueStream().anyMatch(each -> each.asText().equals(name));
    }

    private Stream<JsonNode> specsFor(String queue) {
        return policiesFor(queue).map(ObjectView::spec);
    }

    Stream<ObjectView> policiesFor(String queue) {
        List<String> path = new ArrayList<>(List.of("root"));
        for (String name = queue; !name.isEmpty() && !path.contains(name); ) {
            path.add(name);
            name = queues.containsKey(name)
                    ? queues.get(name).spec().path("parent").asText()
                    : "";
        }
        return path.stream().filter(policies::containsKey).map(policies::get);
    }
}
