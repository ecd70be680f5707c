package io.merapi.cli.kubeconfig;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.io.IOException;
import java.net.Authenticator;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import okhttp3.OkHttpClient;
import org.jspecify.annotations.Nullable;

/**
 * Builds fabric8's HTTP client for a kubeconfig context. Of fabric8's transports it uses OkHttp: a command is over
 * sooner than Vert.x starts, and the JDK's client supports neither SOCKS proxies nor tls-server-name.
 */
public final class KubeconfigClientFactory extends OkHttpClientFactory {
    private static final int CONNECT_TIMEOUT_SECONDS = 15;
    private static final String PROXY_AUTHORIZATION = "Proxy-Authorization";

    private final SelectedContext context;

    private KubeconfigClientFactory(SelectedContext context) {
        this.context = context;
    }

    /**
     * Runs the user's exec plugin, if there is one. The client does not retry a request that is answered with 429 or
     * 5xx.
     */
    public static HttpClient newClient(SelectedContext context) {
        Config config = context.config();
        config.setUserAgent("merapi-cli");
        config.setRequestRetryBackoffLimit(0);
        HttpClient.Builder builder = new KubeconfigClientFactory(context).newBuilder();
        builder.connectTimeout(CONNECT_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .preferHttp11()
                .tag(config.getRequestConfig());
        // They add tokens, passwords and impersonation. The plain factory is for an OIDC issuer, which has its own TLS
        // settings.
        HttpClientUtils.createApplicableInterceptors(config, new OkHttpClientFactory())
                .forEach(builder::addOrReplaceInterceptor);
        ExecCredentialPlugin plugin = context.execPlugin();
        if (plugin != null) {
            builder.addOrReplaceInterceptor(TokenRefreshInterceptor.NAME, plugin);
            ExecCredentialPlugin.Credential credential = plugin.credential();
            if (!credential.certificatePem().isEmpty()) {
                config.setClientCertData(credential.certificatePem());
                config.setClientKeyData(credential.keyPem());
            }
        }
        return builder.build();
    }

    @Override
    protected void additionalConfig(OkHttpClient.Builder client) {
        // A watch or a followed log may be silent for any length of time.
        client.readTimeout(Duration.ZERO).writeTimeout(Duration.ZERO).followRedirects(false);
        if (Boolean.TRUE.equals(context.cluster().getDisableCompression())) {
            client.addInterceptor(chain -> chain.proceed(chain.request()
                    .newBuilder()
                    .header("Accept-Encoding", "identity")
                    .build()));
        }
        configureProxy(client, configureTls(client));
    }

    private SSLSocketFactory configureTls(OkHttpClient.Builder client) {
        try {
            TrustManager[] trust = SSLUtils.trustManagers(context.config());
            SSLSocketFactory sockets = SSLUtils.sslContext(ClientCertificates.keyManagers(context.config()), trust)
                    .getSocketFactory();
            client.sslSocketFactory(
                    new ServerNameSocketFactory(
                            sockets, WireValues.textOr(context.cluster().getTlsServerName(), "")),
                    (X509TrustManager) trust[0]);
            // Those sockets check the server's name in the handshake. OkHttp would check again, against the URL's host.
            client.hostnameVerifier((_, _) -> true);
            return sockets;
        } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
            throw new CommandException("cannot load the certificates of the kubeconfig: " + e.getMessage(), e);
        }
    }

    private void configureProxy(OkHttpClient.Builder client, SSLSocketFactory tlsSockets) {
        URI proxy = context.proxy();
        if (proxy == null) {
            client.proxy(Proxy.NO_PROXY);
            return;
        }
        boolean socks = proxy.getScheme().equals("socks5");
        boolean tls = proxy.getScheme().equals("https");
        int defaultPort = socks ? 1080 : tls ? 443 : 80;
        client.proxy(new Proxy(
                socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP,
                new InetSocketAddress(proxy.getHost(), proxy.getPort() < 0 ? defaultPort : proxy.getPort())));
        if (tls) {
            client.socketFactory(new HttpsProxySocketFactory(tlsSockets));
        }
        String userAndPassword = proxy.getUserInfo();
        if (userAndPassword != null && socks) {
            authenticateToSocks(userAndPassword.split(":", 2));
        } else if (userAndPassword != null) {
            // Null gives up: the proxy has already refused this password.
            client.proxyAuthenticator((_, challenge) -> challenge.request().header(PROXY_AUTHORIZATION) != null
                    ? null
                    : challenge
                            .request()
                            .newBuilder()
                            .header(PROXY_AUTHORIZATION, HttpClientUtils.basicCredentials(userAndPassword))
                            .build());
        }
    }

    /** The JDK's SOCKS sockets take a password only from the process-wide authenticator. */
    private static void authenticateToSocks(String[] userAndPassword) {
        char[] password = (userAndPassword.length > 1 ? userAndPassword[1] : "").toCharArray();
        Authenticator.setDefault(new Authenticator() {
            @Override
            protected @Nullable PasswordAuthentication getPasswordAuthentication() {
                return "SOCKS5".equals(getRequestingProtocol())
                        ? new PasswordAuthentication(userAndPassword[0], password)
                        : null;
            }
        });
    }
}
