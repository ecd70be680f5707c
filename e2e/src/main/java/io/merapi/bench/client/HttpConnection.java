package io.merapi.bench.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import javax.net.ssl.SSLSocketFactory;

/**
 * A minimal HTTP/1.1 connection for one thread, which keeps the client's own CPU use out of the measurements. Each
 * request is one write to the socket.
 */
public final class HttpConnection implements Closeable {
    public static final String JSON = "application/json";
    public static final String PROTOBUF = "application/vnd.kubernetes.protobuf";

    private static final int READ_TIMEOUT_MILLIS = 120_000;

    // The API server closes a connection that is idle for 32 s before its first request, or for 90 s after one.
    private static final Duration FIRST_REQUEST_WITHIN = Duration.ofSeconds(20);
    private static final Duration NEXT_REQUEST_WITHIN = Duration.ofSeconds(60);

    static final class StatusException extends IOException {
        final int status;

        StatusException(String request, int status, byte[] response) {
            // An error in protobuf has its message between binary bytes, which are dropped here.
            super(request + " was answered " + status + ": " + new String(response, UTF_8).replaceAll("[^ -~]+", " "));
            this.status = status;
        }
    }

    private final Socket socket;
    private final InputStream in;
    private final OutputStream out;
    private final String commonHeaders;
    private long staleAtNanos = System.nanoTime() + FIRST_REQUEST_WITHIN.toNanos();

    HttpConnection(SSLSocketFactory tls, URI server, String token) throws IOException {
        socket = tls.createSocket(server.getHost(), server.getPort());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(READ_TIMEOUT_MILLIS);
        in = new BufferedInputStream(socket.getInputStream(), 1 << 16);
        out = new BufferedOutputStream(socket.getOutputStream(), 1 << 14);
        commonHeaders = "Host: " + server.getAuthority() + "\r\nUser-Agent: bench\r\nAuthorization: Bearer " + token;
    }

    byte[] send(String method, String path, String accept, String contentType, byte[] body) throws IOException {
        return exchange(method, path, accept, contentType, body).readAllBytes();
    }

    public byte[] get(String path, String accept) throws IOException {
        return stream(path, accept).readAllBytes();
    }

    /** Sends a GET, and returns its body as a stream. */
    InputStream stream(String path, String accept) throws IOException {
        return exchange("GET", path, accept, JSON, new byte[0]);
    }

    private InputStream exchange(String method, String path, String accept, String contentType, byte[] body)
            throws IOException {
        write(method, path, accept, contentType, body);
        int status = readStatus();
        InputStream response = readBody();
        if (status / 100 != 2) {
            throw new StatusException(method + " " + path, status, response.readAllBytes());
        }
        return response;
    }

    private void write(String method, String path, String accept, String contentType, byte[] body) throws IOException {
        out.write((method + " " + path + " HTTP/1.1\r\n" + commonHeaders + "\r\nAccept: " + accept
                        + "\r\nContent-Type: " + contentType + "\r\nContent-Length: " + body.length + "\r\n\r\n")
                .getBytes(UTF_8));
        out.write(body);
        out.flush();
        staleAtNanos = System.nanoTime() + NEXT_REQUEST_WITHIN.toNanos();
    }

    boolean isStale() {
        return System.nanoTime() - staleAtNanos > 0;
    }

    private int readStatus() throws IOException {
        return Integer.parseInt(readLine().substring("HTTP/1.1 ".length(), "HTTP/1.1 200".length()));
    }

    private InputStream readBody() throws IOException {
        String lengthHeader = "Content-Length: ";
        int length = -1;
        for (String header = readLine(); !header.isEmpty(); header = readLine()) {
            if (header.startsWith(lengthHeader)) {
                length = Integer.parseInt(header.substring(lengthHeader.length()));
            }
        }
        return length < 0 ? new ChunkedInputStream() : new ByteArrayInputStream(in.readNBytes(length));
    }

    private String readLine() throws IOException {
        var line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("the API server closed the connection");
            }
            line.append((char) next);
        }
        return line.toString().stripTrailing();
    }

    private final class ChunkedInputStream extends InputStream {
        private int left;
        private boolean ended;

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            if (left == 0 && !ended) {
                left = Integer.parseInt(readLine(), 16);
                ended = left == 0 && readLine().isEmpty();
            }
            if (ended) {
                return -1;
            }
            int count = in.read(buffer, offset, Math.min(length, left));
            if (count < 0) {
                throw new EOFException("the API server closed the connection");
            }
            left -= count;
            if (left == 0) {
                readLine();
            }
            return count;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
