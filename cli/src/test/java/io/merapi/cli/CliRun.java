package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.cli.output.Terminal;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;

/** One run of the program in this process, with its exit code and output. */
record CliRun(int code, String out, String err) {
    static CliRun of(String name, byte[] input, String... arguments) {
        var out = new StringWriter();
        var err = new StringWriter();
        int code = Main.run(
                name,
                List.of(arguments),
                new Terminal(new ByteArrayInputStream(input), new PrintWriter(out), new PrintWriter(err), false));
        return new CliRun(code, out.toString(), err.toString());
    }

    static CliRun simulate(String input, String... flags) {
        return of(
                "kubectl-merapi",
                input.getBytes(UTF_8),
                Stream.concat(Stream.of("simulate", "--local", "-f", "-"), Stream.of(flags))
                        .toArray(String[]::new));
    }

    static String node(String name, int cpu) {
        return "---\n{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: %d, memory: 16Gi}}}\n"
                .formatted(name, cpu);
    }

    /**
     * The YAML of a vcjob whose pods request 1 CPU each. {@code metadata} and {@code spec} are further fields, each
     * followed by a comma.
     */
    static String job(String name, int pods, String metadata, String spec) {
        return """
                ---
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {%s name: %s}
                spec: {%s tasks: [{name: w, replicas: %d, template: {spec: {restartPolicy: Never,
                  containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]}}}]}
                """.formatted(metadata, name, spec, pods);
    }

    JsonNode json() throws IOException {
        assertThat(code).as(err).isZero();
        return Json.MAPPER.readTree(out);
    }
}
