package io.merapi.scheduler.facts.pod;

import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialContainer;
import io.merapi.api.pod.PartialPodSpec;
import java.util.ArrayList;
import java.util.List;

/** A port on the node that a pod listens on. */
public record HostPort(int number, String protocol, String address) {
    private static final String ANY_ADDRESS = "0.0.0.0";

    /** Leaves out init containers other than sidecars, since their ports are free again once the pod runs. */
    static List<HostPort> of(PartialPodSpec pod) {
        List<HostPort> ports = new ArrayList<>();
        for (PartialContainer container : pod.initContainers()) {
            if (container.isSidecar()) {
                collect(container, ports);
            }
        }
        pod.containers().forEach(container -> collect(container, ports));
        return List.copyOf(ports);
    }

    private static void collect(PartialContainer container, List<HostPort> ports) {
        for (PartialContainer.PartialPort port : container.ports()) {
            if (port.hostPort() > 0) {
                ports.add(new HostPort(
                        port.hostPort(),
                        WireValues.textOr(port.protocol(), "TCP"),
                        WireValues.textOr(port.hostIp(), ANY_ADDRESS)));
            }
        }
    }

    public boolean conflictsWith(HostPort other) {
        return number == other.number
                && protocol.equals(other.protocol)
                && (address.equals(other.address) || address.equals(ANY_ADDRESS) || other.address.equals(ANY_ADDRESS));
    }
}
