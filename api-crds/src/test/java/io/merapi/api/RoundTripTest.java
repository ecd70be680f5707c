package io.merapi.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import org.junit.jupiter.api.Test;

class RoundTripTest {
    @Test
    void aJobKeepsUnknownFieldsAtEveryLevel() throws Exception {
        assertSurvives(Job.class, """
                {"apiVersion":"batch.volcano.sh/v1alpha1","kind":"Job","metadata":{"name":"j"},"new":1,
                 "spec":{"new":{"a":[1]},"minAvailable":0,"plugins":{"ssh":[]},"policies":[{"event":"Novel","new":true}],
                   "tasks":[{"replicas":2,"new":"x","dependsOn":{"name":["a"],"new":2},
                     "template":{"spec":{"new":[],"initContainers":[{"restartPolicy":"Always"}]}}}]},
                 "status":{"unknown":3,"state":{"phase":"Novel","new":1},"new":1}}""");
    }

    @Test
    void aPodGroupKeepsUnknownFields() throws Exception {
        assertSurvives(PodGroup.class, """
                {"apiVersion":"scheduling.volcano.sh/v1beta1","kind":"PodGroup","metadata":{"name":"g"},
                 "spec":{"minMember":2,"minResources":{"cpu":"1500m"},"subGroupPolicy":[{"new":1}],"new":1},
                 "status":{"conditions":[{"transitionID":"a","new":1}],"new":1}}""");
    }

    @Test
    void aQueueKeepsUnknownFields() throws Exception {
        assertSurvives(Queue.class, """
                {"apiVersion":"scheduling.volcano.sh/v1beta1","kind":"Queue","metadata":{"name":"q"},
                 "spec":{"reclaimable":false,"guarantee":{"resource":{"memory":"1e3"},"new":1},"new":1},
                 "status":{"state":"Open","unknown":2,"new":1}}""");
    }

    @Test
    void aCommandKeepsUnknownFields() throws Exception {
        assertSurvives(Command.class, """
                {"apiVersion":"bus.volcano.sh/v1alpha1","kind":"Command","metadata":{"name":"c"},
                 "action":"AbortJob","target":{"apiVersion":"batch.volcano.sh/v1alpha1","kind":"Job","name":"j"},"new":1}""");
    }

    private static void assertSurvives(Class<?> kind, String json) throws Exception {
        JsonNode original = Json.MAPPER.readTree(json);
        assertThat(Json.MAPPER.readTree(Json.text(Json.MAPPER.readValue(json, kind))))
                .isEqualTo(original);
        var fabric8 = new KubernetesSerialization();
        assertThat(Json.MAPPER.readTree(fabric8.asJson(fabric8.unmarshal(json, kind))))
                .isEqualTo(original);
    }
}
