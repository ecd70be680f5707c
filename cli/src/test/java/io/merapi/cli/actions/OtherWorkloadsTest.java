package io.merapi.cli.actions;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.Terminal;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** The commands that cancel suggests for the workloads of other controllers. */
class OtherWorkloadsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            apps             | Deployment | kubectl scale deployment.apps/w --replicas=0
            batch            | Job        | kubectl patch job.batch/w --type=merge -p '{"spec":{"suspend":true}}'
            batch.volcano.sh | Job        | kubectl merapi cancel vcjob/w
            example.com      | Unknown    | kubectl delete unknown.example.com/w""")
    void theCommandReachesTheSameClusterAndNamespace(String group, String kind, String command) {
        var nowhere = new PrintWriter(Writer.nullWriter());
        var options = new ClusterOptions(new Terminal(InputStream.nullInputStream(), nowhere, nowhere, false));
        CommandLine.populateCommand(options, "-n", "team", "--context", "a b");

        assertThat(new OtherWorkloads(options).howToCancel(new WorkloadRef(group, kind, "w")))
                .endsWith(command + " -n team '--context=a b'");
    }
}
