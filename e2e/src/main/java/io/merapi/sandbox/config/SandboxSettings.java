package io.merapi.sandbox.config;

import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a sandbox is made of. It always has etcd and the API server; {@code components} are the rest. Without a {@code
 * schedulerConf} the scheduler uses its built-in configuration.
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
