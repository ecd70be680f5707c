package io.merapi.bench;

import static java.util.Objects.requireNonNullElse;

import io.merapi.bench.results.Report;
import io.merapi.bench.results.Tables;
import io.merapi.sandbox.Choices;
import io.merapi.sandbox.Project;
import io.merapi.sandbox.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** ./dev bench. A missed target is reported and is no failure; a wrong result, or a Merapi that does not finish, is one. */
@Command(name = "bench")
public final class BenchCommand implements Callable<Integer> {
    private static final int MAX_SHRINK = 50;

    @Parameters(paramLabel = "WORKLOAD")
    private List<String> workloads = List.of();

    @Option(names = "--native")
    private boolean nativeToo;

    @Option(names = "--volcano", paramLabel = "DIR")
    private @Nullable Path volcano;

    @Option(names = "--only", paramLabel = "SYSTEM", split = ",")
    private List<String> only = List.of();

    @Option(names = "--runs", paramLabel = "N")
    private int runs = 3;

    @Option(names = "--limit", paramLabel = "SECONDS")
    private int limit = 300;

    @Option(names = "--shrink", paramLabel = "N")
    private int shrink = 1;

    @Option(names = "--out", paramLabel = "DIR")
    private @Nullable Path out;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Set<Workload> chosen = chosen(Workload.class, workloads);
        Set<Contender> contenders = contenders();
        requireWithin("--runs", runs, 10);
        requireWithin("--limit", limit, 86_400);
        requireWithin("--shrink", shrink, MAX_SHRINK);
        Project project = Project.current();
        Path folder = Files.createDirectories(
                requireNonNullElse(out, project.root().resolve(".build/bench")).toAbsolutePath());
        var options = new Benchmark.Options(
                project,
                folder,
                volcano == null ? null : volcano.toAbsolutePath(),
                Sizes.FULL.dividedBy(shrink),
                runs,
                Duration.ofSeconds(limit));
        Report report = new Benchmark(options, System.err).run(chosen, contenders);
        System.out.print(Tables.of(report));
        System.err.println("These tables, the JSON and the chart are in " + folder);
        return report.results().stream()
                        .anyMatch(result -> result.contender().isMerapi() && result.unfinished() != null)
                ? 1
                : 0;
    }

    private Set<Contender> contenders() {
        Set<Contender> contenders = chosen(Contender.class, only);
        for (Contender contender : Contender.values()) {
            String lacks = contender == Contender.MERAPI_NATIVE && !nativeToo
                    ? "--native"
                    : contender.isVolcano() && volcano == null ? "--volcano DIR" : null;
            if (lacks != null && contenders.remove(contender) && !only.isEmpty()) {
                throw new SandboxException(contender + " needs " + lacks);
            }
        }
        return contenders;
    }

    private static <E extends Enum<E>> Set<E> chosen(Class<E> kind, List<String> names) {
        return names.isEmpty()
                ? EnumSet.allOf(kind)
                : EnumSet.copyOf(
                        names.stream().map(name -> Choices.named(kind, name)).toList());
    }

    private static void requireWithin(String option, int value, int most) {
        if (value < 1 || value > most) {
            throw new SandboxException(option + " takes 1 to " + most + ", not " + value);
        }
    }
}
