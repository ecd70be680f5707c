package io.merapi.real;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.utility.DockerImageName;
import org.testcontainers.utility.MountableFile;

/** k3s in a Docker container, which Testcontainers removes even if this process is killed. */
final class K3sNode implements RealNode {
    private final K3sContainer k3s = new K3sContainer(DockerImageName.parse("rancher/k3s:v1.34.3-k3s1"));
    private final Path kubeconfig;

    K3sNode(Path dir) throws IOException {
        k3s.start();
        kubeconfig = Files.createFile(
                dir.resolve("kubeconfig"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        Files.writeString(kubeconfig, k3s.getKubeConfigYaml());
    }

    @Override
    public Path kubeconfig() {
        return kubeconfig;
    }

    @Override
    public void importImage(Path image) throws IOException, InterruptedException {
        String copy = "/tmp/" + image.getFileName();
        k3s.copyFileToContainer(MountableFile.forHostPath(image), copy);
        ctr("images", "import", copy);
    }

    @Override
    public void signal(String containerId, String signal) throws IOException, InterruptedException {
        ctr("tasks", "kill", "--signal=" + signal, containerId);
    }

    private void ctr(String... arguments) throws IOException, InterruptedException {
        String[] command = Stream.concat(
                        Stream.of("ctr", "--address=/run/k3s/containerd/containerd.sock", "--namespace=k8s.io"),
                        Stream.of(arguments))
                .toArray(String[]::new);
        ExecResult result = k3s.execInContainer(command);
        if (result.getExitCode() != 0) {
            throw new IllegalStateException(String.join(" ", command) + " failed:\n" + result.getStderr());
        }
    }

    @Override
    public void close() {
        k3s.stop();
    }
}
