package io.merapi.cli.kubeconfig;

import io.fabric8.kubernetes.client.utils.IpAddressMatcher;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the proxy for the API server as kubectl does: the cluster's proxy-url, or else HTTPS_PROXY or HTTP_PROXY
 * unless NO_PROXY exempts the server.
 *
 * <p>fabric8 7.5 ignores an http:// proxy-url for an https:// server and the lower-case variables, refuses NO_PROXY=*,
 * and lets corp.test in NO_PROXY match megacorp.test.
 */
final class ProxyRules {
    private static final Set<String> SCHEMES = Set.of("http", "https", "socks5");

    /** A name, an IPv4 address or an IPv6 address in brackets, followed by a port. */
    private static final Pattern HOST_AND_PORT = Pattern.compile("([^:]+|\\[.+]):(\\d+)");

    private ProxyRules() {}

    static Optional<URI> proxyFor(String serverUrl, @Nullable String proxyUrl, Map<String, String> environment) {
        HttpUrl server = HttpUrl.parse(serverUrl);
        if (server == null) {
            throw new CommandException("the API server's address " + WireValues.quote(serverUrl) + " is not a URL");
        }
        String proxy = WireValues.textOr(proxyUrl, "");
        if (proxy.isEmpty()
                && !isExempt(
                        server.host(), server.port(), WireValues.splitList(variable(environment, "NO_PROXY"), ","))) {
            proxy = variable(environment, server.isHttps() ? "HTTPS_PROXY" : "HTTP_PROXY");
        }
        return proxy.isEmpty() ? Optional.empty() : Optional.of(parse(proxy));
    }

    private static String variable(Map<String, String> environment, String name) {
        return WireValues.textOr(environment.get(name), environment.getOrDefault(name.toLowerCase(Locale.ROOT), ""));
    }

    /** The error leaves the address out, because it may hold a password. */
    private static URI parse(String proxy) {
        var invalid = new CommandException("the proxy's address is not an http, https or socks5 URL");
        try {
            URI url = URI.create(proxy.contains("://") ? proxy : "http://" + proxy);
            if (url.getHost() == null || !SCHEMES.contains(url.getScheme())) {
                throw invalid;
            }
            return url;
        } catch (IllegalArgumentException e) {
            throw invalid;
        }
    }

    /** The proxy variables never apply to loopback. */
    static boolean isExempt(String host, int port, List<String> noProxy) {
        return host.equals("localhost")
                || ipAddress(host).filter(InetAddress::isLoopbackAddress).isPresent()
                || noProxy.stream().anyMatch(entry -> matches(entry.strip().toLowerCase(Locale.ROOT), host, port));
    }

    private static boolean matches(String entry, String host, int port) {
        Matcher withPort = HOST_AND_PORT.matcher(entry);
        return withPort.matches()
                ? withPort.group(2).equals(Integer.toString(port)) && matchesHost(withPort.group(1), host)
                : matchesHost(entry, host);
    }

    /** corp.test matches itself and its subdomains; .corp.test and *.corp.test match only the subdomains. */
    private static boolean matchesHost(String entry, String host) {
        if (entry.isEmpty() || entry.equals("*")) {
            return !entry.isEmpty();
        }
        if (ipAddress(host).isPresent()) {
            // IpAddressMatcher would look a name up in DNS, so it gets only addresses and CIDR ranges.
            return ipAddress(entry.replaceFirst("/\\d{1,3}$", "")).isPresent()
                    && new IpAddressMatcher(entry).matches(host);
        }
        String domain = entry.replaceFirst("^\\*\\.", ".");
        return host.equals(domain) || host.endsWith(domain.startsWith(".") ? domain : "." + domain);
    }

    private static Optional<InetAddress> ipAddress(String text) {
        try {
            return Optional.of(InetAddress.ofLiteral(text));
        } catch (IllegalArgumentException notAnAddress) {
            return Optional.empty();
        }
    }
}
