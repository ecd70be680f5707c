package io.merapi.admission.core.job;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Names;
import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.PluginFlags;
import io.merapi.api.batch.Task;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Validates spec.plugins: the plugins' names, their flags, and the tasks that the flags refer to. */
final class JobPluginRules {
    static final FieldPath PLUGINS = FieldPath.SPEC.at("plugins");

    private static final List<String> KNOWN =
            Arrays.stream(JobPlugin.values()).map(JobPlugin::wire).sorted().toList();

    private final JobSpec spec;
    private final JobPlugin plugin;
    private final PluginFlags flags;
    private final FieldPath field;
    private final ValidationResult result;

    private JobPluginRules(JobSpec spec, JobPlugin plugin, ValidationResult result) {
        this.spec = spec;
        this.plugin = plugin;
        this.flags = new PluginFlags(plugin, spec);
        this.field = PLUGINS.key(plugin.wire());
        this.result = result;
    }

    /** The plugins that the listed ones depend on, and that the job does not list itself. */
    static List<String> impliedPlugins(JobSpec spec) {
        return JobPlugin.inUse(spec).stream()
                .map(JobPlugin::wire)
                .filter(name -> !spec.plugins().containsKey(name))
                .toList();
    }

    static void check(JobSpec spec, ValidationResult result) {
        for (String name : spec.plugins().keySet()) {
            JobPlugin.of(name)
                    .ifPresentOrElse(
                            plugin -> new JobPluginRules(spec, plugin, result).check(),
                            () -> result.denyUnsupportedValue(PLUGINS.key(name), name, KNOWN));
        }
    }

    private void check() {
        for (PluginFlags.FlagError error : flags.errors()) {
            JobPlugin.Flag flag = error.flag();
            FieldPath item = field.at(error.position());
            if (flag == null) {
                result.warn(item, error.message());
            } else if (flag.type() == JobPlugin.FlagType.PORT && plugin != JobPlugin.SSH) {
                result.deny(item, error.message());
            } else {
                result.warn(
                        item,
                        error.message() + "; the default, " + MessageText.quote(flag.defaultValue()) + ", is used");
            }
        }
        if (!spec.tasks().isEmpty()) {
            plugin.flags().stream()
                    .filter(flag -> flag.type() == JobPlugin.FlagType.TASK)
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
        String error = "the %s task %s does not exist; add it, or set --%s to one of %s%s"
                .formatted(role, MessageText.quote(task), role, MessageText.list(tasks), Names.didYouMean(task, tasks));
        boolean leader = role.equals("master") || role.equals("head");
        if (leader && (plugin == JobPlugin.MPI || plugin == JobPlugin.RAY)) {
            result.deny(field, error);
        } else if (flags.isSet(role) || (leader && plugin == JobPlugin.PYTORCH)) {
            result.warn(field, error);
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
            result.warn(
                    field,
                    "the %s task has no container %s, so Ray is not started there; set --%sContainer to one of %s"
                            .formatted(role, MessageText.quote(container), role, MessageText.list(names)));
        }
    }

    private void checkSsh() {
        if (flags.text("ssh-key-file-path").isEmpty()) {
            result.deny(field, "--ssh-key-file-path is empty, and must be a folder such as " + JobPlugin.SSH_HOME);
        }
        if (flags.text("ssh-private-key").isEmpty()
                != flags.text("ssh-public-key").isEmpty()) {
            result.warn(field, "--ssh-private-key and --ssh-public-key are of no use without each other");
        }
    }
}
