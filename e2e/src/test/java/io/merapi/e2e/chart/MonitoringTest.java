package io.merapi.e2e.chart;

import static io.merapi.e2e.harness.NodeFixture.node;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The chart's alerts and dashboard query only series that the services export, with the job labels that its
 * ServiceMonitors produce.
 */
@EndToEnd
class MonitoringTest {
    private static final Pattern METRIC = Pattern.compile("\\b((?:merapi|volcano)_\\w+)(?:\\{([^}]*)})?");
    private static final Pattern MATCHER = Pattern.compile("(\\w+)=~?\"([^\"]*)\"");

    private final YamlDocuments rendered =
            YamlDocuments.of(Helm.HELM4.template("""
    monitoring: {serviceMonitors: {enabled: true}, alerts: {enabled: true}, dashboard: {enabled: true}}
    """).orThrow().stdout());

    @Test
    void everySeriesThatIsAskedForExists(Cluster cluster) {
        cluster.add(node("a").resource("amd.com/gpu", 1));
        cluster.apply("""
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: work}
    spec:
      tasks:
        - name: w
          replicas: 1
          template: {spec: {containers: [{name: c, image: busybox, resources: {limits: {cpu: 1, amd.com/gpu: 1}}}]}}
    """);
        JsonNode dashboard = YamlDocuments.parse(rendered.get("ConfigMap", "merapi-dashboard")
                .at("/data/merapi.json")
                .asText());
        List<MatchResult> selectors = Stream.of(
                        rendered.get("PrometheusRule", "merapi").findValuesAsText("expr"),
                        dashboard.findValuesAsText("expr"),
                        dashboard.findValuesAsText("query"))
                .flatMap(List::stream)
                .flatMap(query -> METRIC.matcher(query).results())
                .toList();
        assertThat(selectors).hasSizeGreaterThan(20);

        cluster.eventually(() -> {
            List<String> series = Component.SERVICES.stream()
                    .flatMap(service -> cluster.service(service)
                            .metrics()
                            .lines()
                            .map(line -> line + " job=\"" + jobOf(service) + "\""))
                    .toList();
            assertThat(selectors)
                    .filteredOn(selector -> series.stream().noneMatch(line -> selects(selector, line)))
                    .extracting(MatchResult::group)
                    .isEmpty();
        });
    }

    /** Follows the service's ServiceMonitor to the Service that it selects, as the Prometheus Operator does. */
    private String jobOf(Component service) {
        JsonNode monitor = rendered.get("ServiceMonitor", "merapi-" + service).get("spec");
        JsonNode scraped = rendered.ofKind("Service").stream()
                .filter(each -> hasAll(each.at("/metadata/labels"), monitor.at("/selector/matchLabels")))
                .findFirst()
                .orElseThrow();
        JsonNode pod = rendered.get("Deployment", "merapi-" + service).at("/spec/template");
        assertThat(hasAll(pod.at("/metadata/labels"), scraped.at("/spec/selector")))
                .isTrue();
        assertThat(scraped.at("/spec/ports/0/name")).isEqualTo(monitor.at("/endpoints/0/port"));
        assertThat(scraped.at("/spec/ports/0/targetPort")).isEqualTo(pod.at("/spec/containers/0/ports/0/name"));
        return scraped.at("/metadata/labels")
                .path(monitor.get("jobLabel").asText())
                .asText();
    }

    private static boolean hasAll(JsonNode labels, JsonNode wanted) {
        return labels.properties().containsAll(wanted.properties());
    }

    private static boolean selects(MatchResult selector, String line) {
        return (line.startsWith(selector.group(1) + "{") || line.startsWith(selector.group(1) + " "))
                && MATCHER.matcher(requireNonNullElse(selector.group(2), ""))
                        .results()
                        .allMatch(label -> Pattern.compile("\\b" + label.group(1) + "=\"("
                                        + label.group(2).replace("$queue", "default") + ")\"")
                                .matcher(line)
                                .find());
    }
}
