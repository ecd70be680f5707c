package io.merapi.cli;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Shell completion in the protocol that kubectl uses with plugins: one candidate on each line, and then a directive
 * that says whether to offer file names too.
 */
public record KubectlCompletion(CommandLine program, ClusterOptions clusterOptions) {
    private static final String NO_FILES = ":4";
    private static final String FILES = ":0";

    /** The last word is the one that is being typed. */
    public void print(List<String> words) {
        String typed = words.isEmpty() ? "" : words.getLast();
        List<String> before = words.subList(0, Math.max(0, words.size() - 1));
        CommandLine command = program;
        for (String word : before) {
            // After help come the names of commands, as they would without it.
            command = word.equals(HelpCommand.NAME)
                    ? command
                    : command.getSubcommands().getOrDefault(word, command);
        }
        CommandSpec spec = command.getCommandSpec();
        OptionSpec option = before.isEmpty() ? null : spec.optionsMap().get(before.getLast());
        boolean ofOption = option != null && option.arity().min() > 0;
        String label = ofOption
                ? requireNonNull(option).longestName()
                : spec.positionalParameters().stream()
                        .map(ArgSpec::paramLabel)
                        .findFirst()
                        .orElse("");
        Stream<String> candidates = ofOption
                ? values(label, before)
                : typed.startsWith("-")
                        ? spec.options().stream().map(OptionSpec::longestName)
                        : Stream.concat(command.getSubcommands().keySet().stream(), values(label, before));
        candidates.filter(candidate -> candidate.startsWith(typed)).sorted().forEach(clusterOptions.terminal()::line);
        clusterOptions
                .terminal()
                .line((ofOption ? requireNonNull(option).paramLabel() : label).equals("FILE") ? FILES : NO_FILES);
    }

    private Stream<String> values(String label, List<String> before) {
        try {
            // The line is incomplete, but parsing it sets --kubeconfig, --context and --namespace for the lookups
            // below.
            program.getCommandSpec().parser().collectErrors(true);
            program.getSubcommands()
                    .values()
                    .forEach(command -> command.getCommandSpec().parser().collectErrors(true));
            program.parseArgs(before.toArray(String[]::new));
            return switch (label) {
                case "--output" -> Stream.of("json", "yaml", "wide");
                case "--context" ->
                    clusterOptions.selectedContext().config().getContexts().stream()
                            .map(NamedContext::getName);
                case "--namespace" -> names(Namespace.class, "");
                case "--queue", "QUEUE" -> names(Queue.class, "");
                case "JOB" -> names(Job.class, clusterOptions.namespace());
                case "JOB_OR_FLOW" ->
                    Stream.concat(
                            names(Job.class, clusterOptions.namespace()),
                            names(JobFlow.class, clusterOptions.namespace()).map(name -> "jobflow/" + name));
                case "CRONJOB" -> names(CronJob.class, clusterOptions.namespace());
                default -> Stream.empty();
            };
        } catch (CommandException | CommandLine.ParameterException e) {
            return Stream.empty();
        }
    }

    private Stream<String> names(Class<? extends HasMetadata> kind, String namespace) {
        return clusterOptions.api().list(kind, namespace, "").stream().map(StoredObject::name);
    }
}
