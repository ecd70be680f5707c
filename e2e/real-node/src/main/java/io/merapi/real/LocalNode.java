package io.merapi.real;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;

/** The node that scripts/node.sh started on this machine before it ran the suite. The script also stops it. */
final class LocalNode implements RealNode {
    private final ExternalCommand ctr;

    LocalNode() {
        String address = requireNonNull(System.getenv("CONTAINERD_ADDRESS"), "run this with ./dev test --real");
        ctr = new ExternalCommand("ctr", "--address=" + address, "--namespace=k8s.io");
    }

    @Override
    public Path kubeconfig() {
        return Path.of(System.getenv("KUBECONFIG"));
    }

    @Override
    public void importImage(Path image) {
        ctr.run("images", "import", image.toString());
    }

    @Override
    public void signal(String containerId, String signal) {
        ctr.run("tasks", "kill", "--signal=" + signal, containerId);
    }

    @Override
    public void close() {}
}
