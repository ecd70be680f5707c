package io.merapi.e2e.chart;

import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.host.Executables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The real helm of one major version, which ./dev test puts on the PATH as helm3 and helm4. */
enum Helm {
    HELM3,
    HELM4;

    static final Path CHART = ProjectPaths.current().root().resolve("charts/merapi");

    private static final Path HOME = ProjectPaths.current().root().resolve("e2e/target/helm");

    Path program() {
        return Executables.require(name().toLowerCase(Locale.ROOT));
    }

    /** Runs helm without a kubeconfig. */
    CommandResult run(String... arguments) {
        return run(Path.of("/dev/null"), "", arguments);
    }

    CommandResult run(Path kubeconfig, String input, String... arguments) {
        var command = new ArrayList<>(List.of(program().toString()));
        command.addAll(List.of(arguments));
        return CommandResult.run(isolated(new ProcessBuilder(command), kubeconfig), input);
    }

    /** Runs helm template with these values, given as YAML. */
    CommandResult template(String values, String... more) {
        return run(
                Path.of("/dev/null"),
                values,
                Stream.concat(Stream.of("template", "merapi", CHART.toString(), "--values=-"), Stream.of(more))
                        .toArray(String[]::new));
    }

    /** Sets the environment so that the developer's own cluster, Helm settings and caches are not used. */
    static ProcessBuilder isolated(ProcessBuilder program, Path kubeconfig) {
        Map<String, String> environment = program.environment();
        environment.keySet().removeIf(name -> name.startsWith("HELM_"));
        environment.put("KUBECONFIG", kubeconfig.toString());
        Stream.of("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "KUBECACHEDIR")
                .forEach(name -> environment.put(name, HOME.resolve(name).toString()));
        return program;
    }
}
