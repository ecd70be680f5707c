package io.merapi.real;

import java.io.IOException;
import java.nio.file.Path;

/** The one machine of the cluster, which runs its control plane too. */
sealed interface RealNode extends AutoCloseable permits K3sNode, LocalNode {
    Path kubeconfig();

    void importImage(Path image) throws IOException, InterruptedException;

    /** Goes round Kubernetes, which has no way to signal a container. */
    void signal(String containerId, String signal) throws IOException, InterruptedException;

    @Override
    void close();
}
