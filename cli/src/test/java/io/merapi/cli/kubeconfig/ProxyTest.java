package io.merapi.cli.kubeconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import javax.net.ServerSocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which proxy is chosen, and that requests pass through each kind of proxy. */
class ProxyTest extends KubeconfigFixture {
    /** Only the proxy ever sees this name, and it connects to the server on loopback. */
    private static final String BEHIND_PROXY = "server: 'https://api.test:6443', certificate-authority: ca.pem";

    private LoopbackProxy startProxy(String scheme, boolean wantsPassword) throws Exception {
        return new LoopbackProxy(
                scheme.equals("https")
                        ? SERVER.serverContext().getServerSocketFactory()
                        : ServerSocketFactory.getDefault(),
                server.port(),
                wantsPassword);
    }

    /** Decides without connecting. */
    private String chosenProxy(String serverUrl) {
        return ProxyRules.proxyFor(serverUrl, null, environment)
                .map(Object::toString)
                .orElse("none");
    }

    @ParameterizedTest
    @CsvSource({"http, ''", "http, ann:secret@", "https, ''", "https, ann:secret@", "socks5, ''", "socks5, ann:secret@"
    })
    void theProxyUrlIsUsedWhateverTheVariablesSay(String scheme, String credentials) throws Exception {
        environment.put("NO_PROXY", "*");
        try (LoopbackProxy proxy = startProxy(scheme, !credentials.isEmpty())) {
            JsonNode seen =
                    echo(BEHIND_PROXY + ", proxy-url: '" + scheme + "://" + credentials + proxy.address() + "'", "");

            assertThat(proxy.tunnels).containsExactly(credentials + "api.test:6443");
            assertThat(seen.has("proxy-authorization")).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource({"HTTPS_PROXY, http://", "https_proxy, ''"})
    void theVariableIsUsedWithoutAProxyUrl(String variable, String scheme) throws Exception {
        try (LoopbackProxy proxy = startProxy("http", false)) {
            environment.put(variable, scheme + proxy.address());
            assertThat(chosenProxy("https://api.test:6443")).isEqualTo("http://" + proxy.address());

            echo(BEHIND_PROXY, "");

            assertThat(proxy.tunnels).containsExactly("api.test:6443");
        }
    }

    @Test
    void theServersSchemeChoosesTheVariable() {
        environment.put("HTTP_PROXY", "plain.test:3128");

        assertThat(chosenProxy("http://api.test")).isEqualTo("http://plain.test:3128");
        assertThat(chosenProxy("https://api.test")).isEqualTo("none");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            corp.test          | corp.test               | true
            api.corp.test      | other.test, corp.test   | true
            api.corp.test      | .corp.test              | true
            api.corp.test      | *.CORP.test             | true
            api.corp.test      | *                       | true
            corp.test          | .corp.test              | false
            api.megacorp.test  | corp.test               | false
            api.corp.test      | ,other.test             | false
            api.corp.test      | corp.test:443           | true
            api.corp.test:6443 | corp.test:443           | false
            10.0.0.1           | 10.0.0.1                | true
            110.0.0.1          | 10.0.0.1                | false
            10.1.2.3           | corp.test,10.0.0.0/8    | true
            11.1.2.3           | corp.test,10.0.0.0/8    | false
            [fd00::1]          | fd00::/8                | true
            [fd00::1]          | [fd00::1]:443           | true
            localhost          | ''                      | true
            127.0.0.2          | ''                      | true
            [::1]              | ''                      | true
            """)
    void noProxyExemptsHostsDomainsPortsAndRanges(String host, String noProxy, boolean exempt) {
        environment.put("HTTPS_PROXY", "http://proxy.test");
        environment.put("no_proxy", noProxy);

        assertThat(chosenProxy("https://" + host)).isEqualTo(exempt ? "none" : "http://proxy.test");
    }

    @Test
    void aBadAddressIsReportedWithoutItsPassword() {
        environment.put("HTTPS_PROXY", "ftp://ann:secret@proxy.test");

        assertThatThrownBy(() -> chosenProxy("https://api.test"))
                .hasMessage("the proxy's address is not an http, https or socks5 URL");
    }
}
