package io.merapi.sandbox;

import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.host.Executables;
import java.util.ArrayList;
import java.util.List;

/** Runs the real kubectl as the sandbox's administrator. Its working directory is the root of the checkout. */
public record Kubectl(Sandbox sandbox, String namespace) {

    public CommandResult run(String... arguments) {
        return runWithInput("", arguments);
    }

    public CommandResult runWithInput(String input, String... arguments) {
        var command = new ArrayList<>(List.of(
                Executables.require("kubectl").toString(),
                "--kubeconfig=" + sandbox.dir().kubeconfig(),
                "--cache-dir=" + sandbox.dir().state("kubectl-cache")));
        if (!namespace.equals("default")) {
            command.add("--namespace=" + namespace);
        }
        command.addAll(List.of(arguments));
        return CommandResult.run(
                new ProcessBuilder(command)
                        .directory(sandbox.settings().project().root().toFile()),
                input);
    }
}
