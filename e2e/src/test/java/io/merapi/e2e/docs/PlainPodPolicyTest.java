package io.merapi.e2e.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The ValidatingAdmissionPolicy that the manual gives for a team's plain pods. */
@EndToEnd
class PlainPodPolicyTest {
    @Test
    void aTeamsPodMustNameOurSchedulerAndNoNode(Cluster cluster) {
        String policy = Manifest.inPage(Checkout.ROOT.resolve("docs/tasks/teams.md")).stream()
                .filter(manifest -> manifest.kind().startsWith("ValidatingAdmissionPolicy"))
                .map(Manifest::text)
                .collect(Collectors.joining("\n---\n"));
        Function<String, String> create = fields -> cluster.dryRun(
                        "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {%s containers: [{name: c, image: c}]}}"
                                .formatted(fields))
                .toString();
        cluster.apply(policy);
        try {
            cluster.kubectl("label", "namespace", cluster.namespace(), "team=vision")
                    .orThrow();
            cluster.eventually(() -> assertThat(create.apply("")).contains("must have schedulerName: volcano"));
            assertThat(create.apply("schedulerName: volcano, nodeName: one,")).contains("may not have a nodeName");
            assertThat(create.apply("schedulerName: volcano,")).contains("pod/p created");

            cluster.kubectl("label", "namespace", cluster.namespace(), "merapi.io/route-pods=true")
                    .orThrow();
            cluster.eventually(() -> assertThat(create.apply("")).contains("pod/p created"));

            cluster.kubectl("label", "namespace", cluster.namespace(), "team-").orThrow();
            cluster.eventually(
                    () -> assertThat(create.apply("schedulerName: other,")).contains("pod/p created"));
        } finally {
            cluster.kubectlWithInput(policy, "delete", "-f", "-").orThrow();
        }
    }
}
