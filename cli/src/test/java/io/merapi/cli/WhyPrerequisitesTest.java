package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;

/** why suggests creating or opening the queue when the cluster has free capacity. */
class WhyPrerequisitesTest {
    @Test
    void aClosedQueueIsToBeOpened() throws IOException {
        String cluster = clusterWithFreeCapacity()
                .replace("\"running\":1,\"state\":\"Open\"", "\"running\":1,\"state\":\"Closing\"");

        assertThat(why(cluster)).contains("starts once queue default is open", "kubectl merapi queue open default");
    }

    @Test
    void aMissingQueueIsToBeCreated() throws IOException {
        String cluster = clusterWithFreeCapacity().replace("\"queue\":\"default\"", "\"queue\":\"team\"");

        assertThat(why(cluster)).contains("starts once queue team exists", "kubectl create -f -");
    }

    @Test
    void objectsThatAreIgnoredOrUnreadableAreNamed() throws IOException {
        String cluster = clusterWithFreeCapacity()
                .replace("\"kind\":\"Namespace\"", "\"kind\":\"NAMESPACE\"")
                .replace("\"minMember\":1", "\"minMember\":\"n/a\"");

        assertThat(CliRun.of("kubectl-merapi", cluster.getBytes(UTF_8), "why", "second", "--snapshot=-")
                        .err())
                .contains("\"v1 NAMESPACE\" are not simulated")
                .containsPattern("podgroup \"default/first.*\" cannot be read");
    }

    private static String clusterWithFreeCapacity() throws IOException {
        try (InputStream snapshot =
                requireNonNull(WhyPrerequisitesTest.class.getResourceAsStream("snapshot-v1.json"))) {
            return new String(snapshot.readAllBytes(), UTF_8).replace("\"cpu\":\"4\"", "\"cpu\":\"8\"");
        }
    }

    private static String why(String cluster) {
        return CliRun.of("kubectl-merapi", cluster.getBytes(UTF_8), "why", "second", "--snapshot=-")
                .out();
    }
}
