package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.merapi.api.Json;
import io.merapi.api.Names;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Suggests the field that was meant by an unknown field of a pod template. The field names are those of fabric8's
 * model, which may differ from the cluster's, so they never decide whether a job is denied.
 */
final class UnknownFieldHints {
    private static final ClassValue<Map<String, Class<?>>> FIELDS = new ClassValue<>() {
        @Override
        protected Map<String, Class<?>> computeValue(Class<?> owner) {
            return Json.MAPPER
                    .getSerializationConfig()
                    .introspect(Json.MAPPER.constructType(owner))
                    .findProperties()
                    .stream()
                    .collect(
                            Collectors.toUnmodifiableMap(BeanPropertyDefinition::getName, UnknownFieldHints::itemType));
        }
    };

    private UnknownFieldHints() {}

    /** Returns a "did you mean" clause for the last segment of a path such as template.spec.containers[0].imag. */
    static String hint(String path) {
        List<String> steps = List.of(path.replaceAll("\\[\\d+]", "").split("\\.", -1));
        Class<?> owner = PodTemplate.class;
        for (String step : steps.subList(0, steps.size() - 1)) {
            owner = FIELDS.get(owner).get(step);
            if (owner == null) {
                return "";
            }
        }
        Set<String> known = FIELDS.get(owner).keySet();
        return known.contains(steps.getLast())
                ? " in this version of Kubernetes"
                : Names.didYouMean(steps.getLast(), known);
    }

    private static Class<?> itemType(BeanPropertyDefinition field) {
        JavaType type = field.getPrimaryType();
        return (type.isContainerType() ? type.getContentType() : type).getRawClass();
    }
}
