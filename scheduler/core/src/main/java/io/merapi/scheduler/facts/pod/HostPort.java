package io.merapi.scheduler.facts.pod;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.WireValues;
import java.util.ArrayList;
import java.util.List;

/** A port of the node that a pod listens on. */
public record HostPort(int number, String protocol, String address) {
    private static final String ANY_ADDRESS = "0.0.0.0";

    /** An init container's port is free again once the pod runs, unless it is a sidecar's. */
    static List<HostPort> of(PodSpec pod) {
        List<HostPort> ports = new ArrayList<>();
        for (Container container : WireValues.listOrEmpty(pod.getInitContainers())) {
            if ("Always".equals(container.getRestartPolicy())) {
                collect(container, ports);
            }
        }
        WireValues.listOrEmpty(pod.getContainers()).forEach(container -> collect(container, ports));
        return List.copyOf(ports);
    }

    private static void collect(Container container, List<HostPort> ports) {
        for (ContainerPort port : WireValues.listOrEmpty(container.getPorts())) {
            if (port.getHostPort() != null && port.getHostPort() > 0) {
                ports.add(new HostPort(
                        port.getHostPort(),
                        WireValues.textOr(port.getProtocol(), "TCP"),
                        WireValues.textOr(port.getHostIP(), ANY_ADDRESS)));
            }
        }
    }

    public boolean conflictsWith(HostPort other) {
        return number == other.number
                && protocol.equals(other.protocol)
                && (address.equals(other.address) || address.equals(ANY_ADDRESS) || other.address.equals(ANY_ADDRESS));
    }
}
