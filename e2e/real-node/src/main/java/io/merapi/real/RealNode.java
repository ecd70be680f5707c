package io.merapi.real;

import java.io.IOException;
import java.nio.file.Path;

/** The cluster's only node, which also runs its control plane. */
sealed interface RealNode extends AutoCloseable permits K3sNode, LocalNode {
    Path kubeconfig();

    void importImage(Path image) throws IOException, InterruptedException;

    /** Sends a signal through containerd, because the Kubernetes API cannot signal a container. */
    void signal(String containerId, String signal) throws IOException, InterruptedException;

    @Override
    void close();
}
