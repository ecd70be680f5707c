package io.merapi.cli.vcctl;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.PodSummary;
import io.merapi.cli.output.OutputFormat;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** vcctl pod list. */
@Command(name = "pod", description = "List pods.")
final class PodCommands {
    private final VcctlCommand vcctl;

    PodCommands(VcctlCommand vcctl) {
        this.vcctl = vcctl;
    }

    @Command(name = "list", description = "List the pods that belong to a vcjob or a PodGroup.")
    void list(
            @Mixin VcctlCommand.ListScopeOptions scope,
            @Option(
                            names = {"-j", "--job"},
                            defaultValue = "",
                            description = "List only the pods of this job.")
                    String job,
            @Option(
                            names = {"-q", "--queue"},
                            defaultValue = "",
                            description = "List only the pods of this queue.")
                    String queue) {
        vcctl.table(
                (scope.allNamespaces ? "Namespace " : "") + "Name Ready Status Restart Age",
                vcctl
                        .api()
                        .list(
                                Pod.class,
                                scope.namespace(),
                                job.isEmpty() ? "" : ResourceClient.labelSelector(Keys.JOB_NAME + "=" + job))
                        .stream()
                        .filter(pod -> queue.isEmpty()
                                ? JobSummary.ownerJobKey(pod).isPresent()
                                        || !pod.annotation(Keys.GROUP_NAME).isEmpty()
                                : queue.equals(pod.label(Keys.QUEUE_NAME))
                                        || queue.equals(pod.annotation(Keys.QUEUE_CHOICE)))
                        .map(pod -> row(pod).subList(scope.allNamespaces ? 0 : 1, 6))
                        .toList());
    }

    private List<String> row(StoredObject pod) {
        List<JsonNode> containers =
                pod.json().at("/status/containerStatuses").valueStream().toList();
        PodSummary summary = PodSummary.of(pod);
        return List.of(
                pod.namespace(),
                pod.name(),
                containers.stream()
                                .filter(container -> container.path("ready").asBoolean())
                                .count() + "/"
                        + pod.json().at("/spec/containers").size(),
                summary.status(),
                Integer.toString(summary.restarts()),
                OutputFormat.age(
                        pod.text("/metadata/creationTimestamp"), vcctl.api().now()));
    }
}
