package io.merapi.real;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;

/** The node that scripts/node.sh has started around this process, and will end after it. */
final class OwnNode implements Node {
    private final Program ctr;

    OwnNode() {
        String address = requireNonNull(System.getenv("CONTAINERD_ADDRESS"), "run this with ./dev test --real");
        ctr = new Program("ctr", "--address=" + address, "--namespace=k8s.io");
    }

    @Override
    public Path kubeconfig() {
        return Path.of(System.getenv("KUBECONFIG"));
    }

    @Override
    public void load(Path image) {
        ctr.run("images", "import", image.toString());
    }

    @Override
    public void signal(String containerId, String signal) {
        ctr.run("tasks", "kill", "--signal=" + signal, containerId);
    }

    @Override
    public void close() {}
}
