package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;

/**
 * A ValidatingAdmissionPolicy that makes the API server deny some writes until it is closed. It takes a moment to take
 * effect.
 */
public final class DenyPolicy implements AutoCloseable {
    /** The message of each denial. */
    public static final String MESSAGE = "denied by the test";

    private final Cluster cluster;
    private final String policy;

    /** Denies creating and updating the object with this name, for a resource such as pods/binding. */
    public DenyPolicy(Cluster cluster, String resource, String name) {
        this.cluster = cluster;
        this.policy = """
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingAdmissionPolicy
                metadata: {name: deny}
                spec:
                  matchConstraints:
                    resourceRules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [%s]}]
                  validations: [{expression: %s, message: %s}]
                ---
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingAdmissionPolicyBinding
                metadata: {name: deny}
                spec: {policyName: deny, validationActions: [Deny]}
                """.formatted(resource, Json.text("object.metadata.name != " + Json.text(name)), MESSAGE);
        cluster.apply(policy);
    }

    /** Denies binding this pod, and returns once the policy has taken effect. */
    public static DenyPolicy ofBinding(Cluster cluster, String pod) {
        var policy = new DenyPolicy(cluster, "pods/binding", pod);
        String binding = "{\"metadata\": {\"name\": \"%s\"}, \"target\": {\"name\": \"n\"}}".formatted(pod);
        String path = "/api/v1/namespaces/%s/pods/%s/binding?dryRun=All".formatted(cluster.namespace(), pod);
        cluster.eventually(() -> assertThat(cluster.kubectlWithInput(binding, "create", "-f", "-", "--raw", path)
                        .stderr())
                .contains(MESSAGE));
        return policy;
    }

    @Override
    public void close() {
        cluster.kubectlWithInput(policy, "delete", "-f", "-").orThrow();
    }
}
