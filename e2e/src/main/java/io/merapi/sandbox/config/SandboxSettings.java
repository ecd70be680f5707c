package io.merapi.sandbox.config;

import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a sandbox runs.
 *
 * @param components the processes besides etcd and the API server, which always run
 * @param schedulerConf null for the scheduler's built-in configuration
 */
public record SandboxSettings(
        ProjectPaths project,
        Set<Component> components,
        boolean nativeServices,
        @Nullable Path schedulerConf) {

    public boolean has(Component component) {
        return component == Component.ETCD || component == Component.APISERVER || components.contains(component);
    }
}
