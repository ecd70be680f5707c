package io.merapi.sandbox.config;

import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * The 16 consecutive loopback ports of one sandbox. They lie below the kernel's ephemeral range, and a new sandbox
 * skips any block in which a port is in use. So the port of a stopped component is still free when the component is
 * started again.
 */
public record Ports(int first) {
    public static final String HOST = "127.0.0.1";

    private static final int LOWEST = 16_384;
    private static final int BLOCKS = 1_000;
    private static final int BLOCK_SIZE = 16;

    public static Ports findFree() {
        return ThreadLocalRandom.current()
                .ints(BLOCKS, 0, BLOCKS)
                .mapToObj(block -> new Ports(LOWEST + block * BLOCK_SIZE))
                .filter(ports ->
                        IntStream.range(ports.first, ports.first + BLOCK_SIZE).allMatch(Ports::isFree))
                .findFirst()
                .orElseThrow(() -> new SandboxException("found no " + BLOCK_SIZE + " free ports in a row on " + HOST));
    }

    private static boolean isFree(int port) {
        try (var _ = new ServerSocket(port, 1, InetAddress.ofLiteral(HOST))) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** The port of the component's health endpoint, and of its metrics if it has any. */
    public int of(Component component) {
        return first
                + switch (component) {
                    case ETCD -> 0;
                    case APISERVER -> 1;
                    case CONTROLLER_MANAGER -> 2;
                    case KUBELET -> 3;
                    case ADMISSION -> 4;
                    case CONTROLLER -> 5;
                    case SCHEDULER -> 6;
                };
    }

    public int etcdClients() {
        return first + 7;
    }

    public int etcdPeers() {
        return first + 8;
    }

    public int webhooks() {
        return first + 9;
    }

    public String url(Component component) {
        boolean tls = component == Component.APISERVER || component == Component.CONTROLLER_MANAGER;
        return tls ? https(of(component)) : "http://" + HOST + ":" + of(component);
    }

    public static String https(int port) {
        return "https://" + HOST + ":" + port;
    }
}
