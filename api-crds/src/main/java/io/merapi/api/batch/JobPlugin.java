package io.merapi.api.batch;

import io.merapi.api.WireName;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** The job plugins and their flags, in the order in which they shape a pod: hcclrank reads what pytorch sets. */
public enum JobPlugin implements WireName {
    ENV,
    SVC,
    SSH,
    PYTORCH,
    TENSORFLOW,
    MPI,
    RAY,
    HCCLRANK;

    public enum Sort {
        TEXT,
        /** The name of one of the job's tasks. */
        TASK,
        PORT,
        SECONDS,
        SWITCH
    }

    public record Flag(String name, Sort sort, String fallback) {}

    public static final String SSH_HOME = "/root/.ssh";

    /** Follows the job's name in that of its head's Service. */
    public static final String RAY_SERVICE = "-head-svc";

    @Override
    public String wire() {
        return name().toLowerCase(Locale.ROOT);
    }

    public static Optional<JobPlugin> of(String wire) {
        return WireName.find(values(), wire);
    }

    /** Those that a job lists, and those that they need. */
    public static Set<JobPlugin> inUse(JobSpec spec) {
        var plugins = EnumSet.noneOf(JobPlugin.class);
        for (String name : spec.plugins().keySet()) {
            of(name).ifPresent(plugin -> {
                plugins.add(plugin);
                plugins.addAll(plugin.needs());
            });
        }
        return plugins;
    }

    private List<JobPlugin> needs() {
        return switch (this) {
            case MPI -> List.of(SVC, SSH);
            case PYTORCH, TENSORFLOW, RAY -> List.of(SVC);
            case ENV, SVC, SSH, HCCLRANK -> List.of();
        };
    }

    public List<Flag> flags() {
        return switch (this) {
            case ENV -> List.of();
            case SVC -> List.of(off("publish-not-ready-addresses"), off("disable-network-policy"));
            case SSH ->
                List.of(
                        text("ssh-key-file-path", SSH_HOME),
                        text("ssh-private-key", ""),
                        text("ssh-public-key", ""),
                        port("ssh-port", 22));
            case PYTORCH ->
                List.of(
                        task("master"),
                        task("worker"),
                        port("port", 23456),
                        off("wait-master-enabled"),
                        new Flag("wait-master-timeout", Sort.SECONDS, "300"),
                        text("wait-master-image", "busybox:1.36.1"));
            case TENSORFLOW ->
                List.of(task("ps"), task("worker"), task("chief"), task("evaluator"), port("port", 2222));
            case MPI -> List.of(task("master"), task("worker"), port("port", 22));
            case RAY ->
                List.of(
                        task("head"),
                        text("headContainer", "head"),
                        task("worker"),
                        text("workerContainer", "worker"),
                        port("port", 6379),
                        port("dashboardPort", 8265),
                        port("clientPort", 10001));
            case HCCLRANK -> List.of(task("master"), task("worker"));
        };
    }

    private static Flag text(String name, String fallback) {
        return new Flag(name, Sort.TEXT, fallback);
    }

    private static Flag task(String role) {
        return new Flag(role, Sort.TASK, role);
    }

    private static Flag port(String name, int fallback) {
        return new Flag(name, Sort.PORT, Integer.toString(fallback));
    }

    private static Flag off(String name) {
        return new Flag(name, Sort.SWITCH, "false");
    }
}
