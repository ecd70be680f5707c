package io.merapi.cli.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ProxiesTest {
    @Test
    void anEmptyEntryExemptsNoHost() {
        // As NO_PROXY=$NO_PROXY,other.test leaves it.
        assertThat(Proxies.isDirect("api.corp.test", List.of("", "other.test"))).isFalse();
    }

    @Test
    void anEntryMatchesOnlyWholeLabels() {
        assertThat(Proxies.isDirect("api.megacorp.test", List.of("corp.test"))).isFalse();
        assertThat(Proxies.isDirect("110.0.0.1", List.of("10.0.0.1"))).isFalse();
    }

    @Test
    void anEntryExemptsItsHostAndThoseBelow() {
        assertThat(Proxies.isDirect("corp.test", List.of("corp.test"))).isTrue();
        assertThat(Proxies.isDirect("api.corp.test", List.of("other.test", " corp.test")))
                .isTrue();
        assertThat(Proxies.isDirect("api.corp.test", List.of(".corp.test"))).isTrue();
        assertThat(Proxies.isDirect("api.corp.test", List.of("*"))).isTrue();
    }
}
