package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import java.util.Locale;

/** CRDs for other projects' kinds. A stand-in has no schema, so the API server checks only an object's metadata. */
public final class StandInCrds {
    private StandInCrds() {}

    /** Creates a stand-in unless the cluster has a CRD for the kind, and waits until it is served. */
    public static void ensure(Cluster cluster, String apiVersion, String kind) {
        String[] parts = apiVersion.split("/", -1);
        String plural = kind.toLowerCase(Locale.ROOT) + "s";
        String name = plural + "." + parts[0];
        if (cluster.client()
                        .resources(CustomResourceDefinition.class)
                        .withName(name)
                        .get()
                == null) {
            cluster.create("""
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: %s, annotations: {api-approved.kubernetes.io: unapproved}}
                    spec:
                      group: %s
                      names: {kind: %s, plural: %s}
                      scope: Namespaced
                      versions:
                        - {name: %s, served: true, storage: true,
                           schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
                    """.formatted(name, parts[0], kind, plural, parts[1]));
            cluster.eventually(() -> assertThat(
                            cluster.client().getApiResources(apiVersion).getResources())
                    .anyMatch(resource -> resource.getName().equals(plural)));
        }
    }
}
