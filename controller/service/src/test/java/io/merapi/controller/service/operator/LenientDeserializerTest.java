package io.merapi.controller.service.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import io.merapi.api.batch.Job;
import io.merapi.controller.wiring.runtime.UnreadableResources;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class LenientDeserializerTest {
    private final ObjectMapper mapper = new ObjectMapper()
            .registerModule(new SimpleModule().addDeserializer(Job.class, new LenientDeserializer<>(Job.class)));

    @Test
    void anUnreadableJobCostsTheListOnlyItself() throws IOException {
        Job[] jobs = mapper.readValue("""
                [{"metadata": {"name": "bad"}, "spec": {"minAvailable": "most"}},
                 {"metadata": {"name": "good"}, "spec": {"minAvailable": 2}}]""", Job[].class);

        assertThat(jobs[0].getMetadata().getName()).isEqualTo("bad");
        assertThat(UnreadableResources.errorOf(jobs[0])).get().asString().contains("most");
        assertThat(UnreadableResources.errorOf(jobs[1])).isEmpty();
        assertThat(jobs[1].getSpec().minAvailable()).isEqualTo(2);
    }
}
