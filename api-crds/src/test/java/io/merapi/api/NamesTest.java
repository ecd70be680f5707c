package io.merapi.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class NamesTest {
    private static final List<String> QUEUES = List.of("default", "inference", "ml-training");

    @Test
    void suggestsTheNearestName() {
        assertThat(Names.didYouMean("ml-trainig", QUEUES)).isEqualTo("; did you mean \"ml-training\"?");
        assertThat(Names.nearest("DEFAULT", QUEUES)).contains("default");
    }

    @Test
    void suggestsNothingFarFetched() {
        assertThat(Names.didYouMean("research", QUEUES)).isEmpty();
    }
}
