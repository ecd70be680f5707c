package io.merapi.controller.wiring;

import io.merapi.api.ObjectRef;
import java.util.Set;

/**
 * The controller's configuration.
 *
 * @param schedulerNames the values of a pod's schedulerName that mean our scheduler
 * @param inheritOwnerAnnotations whether an automatic PodGroup gets the Volcano annotations of its workload
 * @param namespace where the controller's ConfigMap is
 * @param configMap the name of that ConfigMap
 */
public record ControllerSettings(
        Set<String> schedulerNames, boolean inheritOwnerAnnotations, String namespace, String configMap) {
    ObjectRef configMapRef() {
        return new ObjectRef(namespace, configMap, "");
    }
}
