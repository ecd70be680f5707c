package io.merapi.cli.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ResourceClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the user is shown for each kind of response, and for none. */
class ResponseHandlingTest extends KubeconfigFixture {

    private ResourceClient connect() throws IOException {
        writeKubeconfig(trustedCluster(), "token: t");
        return client();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            403 | {"message": "pods is forbidden"} | pods is forbidden
            404 | page not found                   | the API server answered 404: page not found; is Merapi installed?
            503 | starting                         | the API server answered 503: starting
            """)
    void anErrorIsShownAtOnceAndNotRetried(int status, String body, String message) throws IOException {
        var requests = new AtomicInteger();
        server.serve("/api", exchange -> {
            requests.incrementAndGet();
            EchoServer.reply(exchange, status, body);
        });
        ResourceClient client = connect();

        assertThatThrownBy(() -> client.list(Pod.class, "", ""))
                .isInstanceOf(ApiStatusException.class)
                .hasMessage(message);
        assertThatThrownBy(() -> client.streamLines("/api", _ -> true))
                .isInstanceOf(ApiStatusException.class)
                .hasMessage(message);
        assertThat(requests).hasValue(2);
    }

    @Test
    void aServerThatIsDownIsNamed() throws IOException {
        ResourceClient client = connect();
        String url = server.url();
        server.close();

        assertThatThrownBy(() -> client.get("/version"))
                .hasMessage("no answer from the API server at " + url + ": the connection was refused");
    }

    @Test
    void warningsArePassedOn() throws IOException {
        server.serve("/warn", exchange -> {
            exchange.getResponseHeaders().add("Warning", "299 - \"queue \\\"a\\\" is closing\"");
            EchoServer.reply(exchange, 200, "{}");
        });

        connect().get("/warn");

        assertThat(warnings).containsExactly("queue \"a\" is closing");
    }

    @Test
    void aStreamIsReadAsItArrivesAndCanBeLeftWhileItIsOpen() throws IOException {
        server.serve("/log", exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("one\ntwo\n".getBytes(UTF_8));
            exchange.getResponseBody().flush();
        });
        var lines = new ArrayList<String>();

        connect().streamLines("/log", line -> lines.add(line) && !line.equals("two"));

        assertThat(lines).containsExactly("one", "two");
    }
}
