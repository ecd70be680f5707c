package io.merapi.cli.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ServerSocketFactory;

/** An HTTP and SOCKS5 proxy on loopback. Whatever host a client asks for, it connects to one port on loopback. */
final class LoopbackProxy implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    private static final int SOCKS_VERSION = 5;

    /** For each tunnel, "USER:PASSWORD@HOST:PORT", or "HOST:PORT" if the client gave no password. */
    final List<String> tunnels = new CopyOnWriteArrayList<>();

    private final ServerSocket listener;
    private final int targetPort;
    private final boolean wantsPassword;

    LoopbackProxy(ServerSocketFactory sockets, int targetPort, boolean wantsPassword) throws IOException {
        this.listener = sockets.createServerSocket(0, 0, LOOPBACK);
        this.targetPort = targetPort;
        this.wantsPassword = wantsPassword;
        inBackground(() -> {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                inBackground(() -> tunnel(client));
            }
        });
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    private void tunnel(Socket client) throws IOException {
        try (client;
                var target = new Socket(LOOPBACK, targetPort)) {
            var in = new DataInputStream(client.getInputStream());
            OutputStream out = client.getOutputStream();
            tunnels.add(in.read() == SOCKS_VERSION ? acceptSocks(in, out) : acceptConnect(in, out));
            inBackground(() -> target.getInputStream().transferTo(out));
            in.transferTo(target.getOutputStream());
        }
    }

    private static String acceptConnect(DataInputStream in, OutputStream out) throws IOException {
        var head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readUnsignedByte());
        }
        String prefix = "Proxy-Authorization: Basic ";
        String credentials = head.toString()
                .lines()
                .filter(line -> line.startsWith(prefix))
                .map(line -> new String(Base64.getDecoder().decode(line.substring(prefix.length())), UTF_8) + "@")
                .findFirst()
                .orElse("");
        out.write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
        return credentials + head.toString().split(" ", -1)[1];
    }

    private String acceptSocks(DataInputStream in, OutputStream out) throws IOException {
        in.skipNBytes(in.read());
        out.write(new byte[] {SOCKS_VERSION, (byte) (wantsPassword ? 2 : 0)});
        String credentials = "";
        if (wantsPassword) {
            in.skipNBytes(1);
            credentials = readText(in) + ":" + readText(in) + "@";
            out.write(new byte[] {1, 0});
        }
        // The version, the command, a reserved byte, and the type of address, which is a name in these tests.
        in.skipNBytes(4);
        String target = readText(in) + ":" + in.readUnsignedShort();
        out.write(new byte[] {SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0});
        return credentials + target;
    }

    private static String readText(DataInputStream in) throws IOException {
        return new String(in.readNBytes(in.read()), UTF_8);
    }

    /** Work that ends when its socket is closed. */
    private interface SocketTask {
        void run() throws IOException;
    }

    private static void inBackground(SocketTask task) {
        Thread.startVirtualThread(() -> {
            try {
                task.run();
            } catch (IOException closed) {
                // Closing a socket is how each of these tasks ends.
            }
        });
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
