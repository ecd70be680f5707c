package io.merapi.cli.kubeconfig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import javax.net.SocketFactory;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/**
 * Makes the TLS sockets for an https:// proxy. OkHttp takes them for plain sockets, and tunnels through them as through
 * any proxy.
 */
final class HttpsProxySocketFactory extends SocketFactory {
    private final SSLSocketFactory delegate;

    HttpsProxySocketFactory(SSLSocketFactory delegate) {
        this.delegate = delegate;
    }

    /** OkHttp connects by itself, so this is the only method that it calls. */
    @Override
    public Socket createSocket() throws IOException {
        var socket = (SSLSocket) delegate.createSocket();
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        return socket;
    }

    @Override
    public Socket createSocket(String host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException();
    }
}
