package io.merapi.api.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import java.util.List;

/** The fields of a container or an init container that Merapi reads. */
public record PartialContainer(
        String name, String image, String restartPolicy, List<PartialPort> ports, RequestsAndLimits resources) {

    /** The host side of a container port. {@code hostPort} is 0 if the port is not exposed on the node. */
    public record PartialPort(int hostPort, String protocol, String hostIp) {
        static PartialPort of(ContainerPort port) {
            return new PartialPort(
                    requireNonNullElse(port.getHostPort(), 0),
                    NullToEmpty.string(port.getProtocol()),
                    NullToEmpty.string(port.getHostIP()));
        }
    }

    static PartialContainer of(Container container) {
        return new PartialContainer(
                NullToEmpty.string(container.getName()),
                NullToEmpty.string(container.getImage()),
                NullToEmpty.string(container.getRestartPolicy()),
                NullToEmpty.list(container.getPorts(), PartialPort::of),
                RequestsAndLimits.of(container.getResources()));
    }

    /** Whether this init container keeps running beside the main containers. */
    public boolean isSidecar() {
        return restartPolicy.equals("Always");
    }
}
