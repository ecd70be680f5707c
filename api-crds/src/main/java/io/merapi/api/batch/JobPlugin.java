package io.merapi.api.batch;

import io.merapi.api.WireEnum;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * The job plugins and their flags. They are applied to a pod in this order, because hcclrank reads what pytorch sets.
 */
public enum JobPlugin implements WireEnum {
    ENV,
    SVC,
    SSH,
    PYTORCH,
    TENSORFLOW,
    MPI,
    RAY,
    HCCLRANK;

    public enum FlagType {
        TEXT,
        /** The name of one of the job's tasks. */
        TASK,
        PORT,
        SECONDS,
        BOOLEAN
    }

    public record Flag(String name, FlagType type, String defaultValue) {}

    public static final String SSH_HOME = "/root/.ssh";

    /** The Service of a Ray head is named after the job, with this suffix. */
    public static final String RAY_SERVICE_SUFFIX = "-head-svc";

    @Override
    public String wire() {
        return name().toLowerCase(Locale.ROOT);
    }

    public static Optional<JobPlugin> of(String wire) {
        return WireEnum.find(values(), wire);
    }

    /** The plugins that the job lists, and those that they depend on. */
    public static Set<JobPlugin> inUse(JobSpec spec) {
        var plugins = EnumSet.noneOf(JobPlugin.class);
        for (String name : spec.plugins().keySet()) {
            of(name).ifPresent(plugin -> {
                plugins.add(plugin);
                plugins.addAll(plugin.dependencies());
            });
        }
        return plugins;
    }

    /** Whether it sets up a distributed framework, whose pods work together as ranks. */
    public boolean isFramework() {
        return switch (this) {
            case PYTORCH, TENSORFLOW, MPI, RAY, HCCLRANK -> true;
            case ENV, SVC, SSH -> false;
        };
    }

    private List<JobPlugin> dependencies() {
        return switch (this) {
            case MPI -> List.of(SVC, SSH);
            case PYTORCH, TENSORFLOW, RAY -> List.of(SVC);
            case ENV, SVC, SSH, HCCLRANK -> List.of();
        };
    }

    public List<Flag> flags() {
        return switch (this) {
            case ENV -> List.of();
            case SVC -> List.of(booleanFlag("publish-not-ready-addresses"), booleanFlag("disable-network-policy"));
            case SSH ->
                List.of(
                        textFlag("ssh-key-file-path", SSH_HOME),
                        textFlag("ssh-private-key", ""),
                        textFlag("ssh-public-key", ""),
                        portFlag("ssh-port", 22));
            case PYTORCH ->
                List.of(
                        taskFlag("master"),
                        taskFlag("worker"),
                        portFlag("port", 23456),
                        booleanFlag("wait-master-enabled"),
                        new Flag("wait-master-timeout", FlagType.SECONDS, "300"),
                        textFlag("wait-master-image", "busybox:1.36.1"));
            case TENSORFLOW ->
                List.of(
                        taskFlag("ps"),
                        taskFlag("worker"),
                        taskFlag("chief"),
                        taskFlag("evaluator"),
                        portFlag("port", 2222));
            case MPI -> List.of(taskFlag("master"), taskFlag("worker"), portFlag("port", 22));
            case RAY ->
                List.of(
                        taskFlag("head"),
                        textFlag("headContainer", "head"),
                        taskFlag("worker"),
                        textFlag("workerContainer", "worker"),
                        portFlag("port", 6379),
                        portFlag("dashboardPort", 8265),
                        portFlag("clientPort", 10001));
            case HCCLRANK -> List.of(taskFlag("master"), taskFlag("worker"));
        };
    }

    private static Flag textFlag(String name, String fallback) {
        return new Flag(name, FlagType.TEXT, fallback);
    }

    private static Flag taskFlag(String role) {
        return new Flag(role, FlagType.TASK, role);
    }

    private static Flag portFlag(String name, int fallback) {
        return new Flag(name, FlagType.PORT, Integer.toString(fallback));
    }

    private static Flag booleanFlag(String name) {
        return new Flag(name, FlagType.BOOLEAN, "false");
    }
}
