package io.merapi.sandbox;

import java.util.ArrayList;
import java.util.List;

/** The real kubectl, as the sandbox's administrator. */
public record Kubectl(SandboxDir dir, String namespace) {

    public Output run(String... arguments) {
        return runWithInput("", arguments);
    }

    public Output runWithInput(String input, String... arguments) {
        var command = new ArrayList<>(List.of(
                Programs.find("kubectl").toString(),
                "--kubeconfig=" + dir.kubeconfig(),
                "--cache-dir=" + dir.state("kubectl-cache")));
        if (!namespace.equals("default")) {
            command.add("--namespace=" + namespace);
        }
        command.addAll(List.of(arguments));
        return Output.of(new ProcessBuilder(command), input);
    }
}
