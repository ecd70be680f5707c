package io.merapi.api.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.util.List;

/**
 * The fields of a container or an init container that Merapi reads.
 *
 * @param gpuMemoryBudget the value of its variable {@link Keys#GPU_MEMORY_VARIABLE}, or empty
 */
public record PartialContainer(
        String name,
        String image,
        String restartPolicy,
        List<PartialPort> ports,
        RequestsAndLimits resources,
        String gpuMemoryBudget) {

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
                RequestsAndLimits.of(container.getResources()),
                gpuMemoryBudget(container));
    }

    /** If a variable is listed twice, the container gets the last value. */
    private static String gpuMemoryBudget(Container container) {
        String budget = "";
        for (EnvVar variable : WireValues.listOrEmpty(container.getEnv())) {
            if (Keys.GPU_MEMORY_VARIABLE.equals(variable.getName())) {
                budget = NullToEmpty.string(variable.getValue());
            }
        }
        return budget;
    }

    /** Whether this init container keeps running beside the main containers. */
    public boolean isSidecar() {
        return restartPolicy.equals("Always");
    }
}
