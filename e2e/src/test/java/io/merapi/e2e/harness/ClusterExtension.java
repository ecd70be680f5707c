package io.merapi.e2e.harness;

import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * Gives each test an empty cluster. If the test fails, attaches the cluster's objects and the latest log lines to the
 * failure.
 */
final class ClusterExtension implements ParameterResolver, BeforeEachCallback, AfterTestExecutionCallback {
    private static final ExtensionContext.Namespace STORE = ExtensionContext.Namespace.create(ClusterExtension.class);

    @Override
    public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
        return ExtensionContextScope.TEST_METHOD;
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Cluster.class;
    }

    @Override
    public Cluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return cluster(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        cluster(context);
    }

    @Override
    public void afterTestExecution(ExtensionContext context) {
        context.getExecutionException().ifPresent(failure -> {
            var description = new AssertionError("The cluster when the test failed:\n" + describe(cluster(context)));
            description.setStackTrace(new StackTraceElement[0]);
            failure.addSuppressed(description);
        });
    }

    /** The cluster's objects, and the last 15 lines of each service's log. */
    private static String describe(Cluster cluster) {
        Sandbox sandbox = cluster.sandbox();
        var description = new StringJoiner("\n\n");
        description.add(cluster.kubectl(
                        "get",
                        "nodes,queues,vcjob," + Cluster.POD_GROUPS + ",pods,events",
                        "-o",
                        "wide",
                        "--request-timeout=10s")
                .toString()
                .lines()
                .limit(120)
                .collect(Collectors.joining("\n")));
        for (Component service : Component.SERVICES) {
            if (sandbox.settings().has(service)) {
                description.add(sandbox.dir().log(service)
                        + (sandbox.isRunning(service) ? ":\n" : " (not running):\n")
                        + sandbox.dir().logTail(service, 15));
            }
        }
        return description.toString();
    }

    private static Cluster cluster(ExtensionContext context) {
        SharedSandbox shared = context.getRoot()
                .getStore(STORE)
                .computeIfAbsent(SharedSandbox.class, _ -> SharedSandbox.start(), SharedSandbox.class);
        EndToEnd annotation = AnnotationSupport.findAnnotation(
                        context.getRequiredTestClass(), EndToEnd.class, context.getEnclosingTestClasses())
                .orElseThrow();
        return context.getStore(STORE)
                .computeIfAbsent(
                        context.getUniqueId(), _ -> shared.emptyCluster(Set.of(annotation.without())), Cluster.class);
    }
}
