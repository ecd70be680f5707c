package io.merapi.admission.core.job;

import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Names;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.PluginFlags;
import io.merapi.api.batch.Task;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The job plugins: their names, their arguments, and the tasks that those name. */
final class PluginRules {
    static final Field PLUGINS = Field.SPEC.at("plugins");

    private static final List<String> KNOWN =
            Arrays.stream(JobPlugin.values()).map(JobPlugin::wire).sorted().toList();

    private final JobSpec spec;
    private final JobPlugin plugin;
    private final PluginFlags flags;
    private final Field field;
    private final Findings findings;

    private PluginRules(JobSpec spec, JobPlugin plugin, Findings findings) {
        this.spec = spec;
        this.plugin = plugin;
        this.flags = new PluginFlags(plugin, spec);
        this.field = PLUGINS.key(plugin.wire());
        this.findings = findings;
    }

    /** The plugins that the job needs and does not list. */
    static List<String> implied(JobSpec spec) {
        return JobPlugin.inUse(spec).stream()
                .map(JobPlugin::wire)
                .filter(name -> !spec.plugins().containsKey(name))
                .toList();
    }

    static void check(JobSpec spec, Findings findings) {
        for (String name : spec.plugins().keySet()) {
            JobPlugin.of(name)
                    .ifPresentOrElse(
                            plugin -> new PluginRules(spec, plugin, findings).check(),
                            () -> findings.refuseUnlisted(PLUGINS.key(name), name, KNOWN));
        }
    }

    private void check() {
        for (PluginFlags.Fault fault : flags.faults()) {
            JobPlugin.Flag flag = fault.flag();
            Field item = field.at(fault.position());
            if (flag == null) {
                findings.warn(item, fault.message());
            } else if (flag.sort() == JobPlugin.Sort.PORT && plugin != JobPlugin.SSH) {
                findings.refuse(item, fault.message());
            } else {
                findings.warn(item, fault.message() + "; the default, " + Words.quote(flag.fallback()) + ", is used");
            }
        }
        if (!spec.tasks().isEmpty()) {
            plugin.flags().stream()
                    .filter(flag -> flag.sort() == JobPlugin.Sort.TASK)
                    .forEach(flag -> checkTask(flag.name()));
        }
        if (plugin == JobPlugin.SSH) {
            checkSsh();
        }
    }

    private void checkTask(String role) {
        String task = flags.text(role);
        List<String> tasks =
                IntStream.range(0, spec.tasks().size()).mapToObj(spec::taskName).toList();
        if (tasks.contains(task)) {
            if (plugin == JobPlugin.RAY) {
                checkContainer(role, spec.tasks().get(tasks.indexOf(task)));
            }
            return;
        }
        String fault = "the %s task %s does not exist; add it, or set --%s to one of %s%s"
                .formatted(role, Words.quote(task), role, Words.list(tasks), Names.didYouMean(task, tasks));
        boolean leader = role.equals("master") || role.equals("head");
        if (leader && (plugin == JobPlugin.MPI || plugin == JobPlugin.RAY)) {
            findings.refuse(field, fault);
        } else if (flags.states(role) || (leader && plugin == JobPlugin.PYTORCH)) {
            findings.warn(field, fault);
        }
    }

    private void checkContainer(String role, Task task) {
        String container = flags.text(role + "Container");
        List<String> names = task.template() == null
                ? List.of()
                : task.template()
                        .at("/spec/containers")
                        .valueStream()
                        .map(each -> each.path("name").asText())
                        .toList();
        if (!names.isEmpty() && !names.contains(container)) {
            findings.warn(
                    field,
                    "the %s task has no container %s, so Ray is not started there; set --%sContainer to one of %s"
                            .formatted(role, Words.quote(container), role, Words.list(names)));
        }
    }

    private void checkSsh() {
        if (flags.text("ssh-key-file-path").isEmpty()) {
            findings.refuse(field, "--ssh-key-file-path is empty, and must be a folder such as " + JobPlugin.SSH_HOME);
        }
        if (flags.text("ssh-private-key").isEmpty()
                != flags.text("ssh-public-key").isEmpty()) {
            findings.warn(field, "--ssh-private-key and --ssh-public-key are of no use without each other");
        }
    }
}
