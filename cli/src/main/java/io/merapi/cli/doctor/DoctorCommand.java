package io.merapi.cli.doctor;

import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** kubectl merapi doctor: prints the findings of {@link InstallationChecks}, and exits with 1 if a check failed. */
@Command(
        name = "doctor",
        description = "Check that Merapi is healthy, and say what to do about each problem. Exit with 1 if a check"
                + " fails.")
public final class DoctorCommand implements Callable<Integer> {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    public DoctorCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public Integer call() {
        List<InstallationChecks.Finding> findings =
                new InstallationChecks(clusterOptions.api(), clusterOptions.namespace()).runAll();
        format.print(
                terminal,
                Map.of("findings", findings),
                () -> findings.forEach(finding -> {
                    Terminal.TextStyle style = switch (finding.health()) {
                        case OK -> Terminal.TextStyle.GREEN;
                        case WARNING, UNKNOWN -> Terminal.TextStyle.YELLOW;
                        case FAILED -> Terminal.TextStyle.RED;
                    };
                    terminal.line(style, "%-9s".formatted(finding.health()), finding.part() + ": " + finding.detail());
                    if (!finding.remedy().isEmpty()) {
                        terminal.line("         To do: " + finding.remedy());
                    }
                }));
        return findings.stream().anyMatch(finding -> finding.health() == InstallationChecks.Health.FAILED) ? 1 : 0;
    }
}
