package io.merapi.scheduler.scenario;

/** Rules that tie a pod to the pods labelled with an app, as {@link SimTask#having} takes them. */
public final class Rules {
    private Rules() {}

    public static String near(String app, String key) {
        return required("podAffinity", app, key);
    }

    private static String required(String kind, String app, String key) {
        return "{'affinity': {'%s': {'requiredDuringSchedulingIgnoredDuringExecution': [%s]}}}"
                .formatted(kind, term(app, key));
    }

    public static String preferred(String kind, String app) {
        return "{'affinity': {'%s': {'preferredDuringSchedulingIgnoredDuringExecution': [{'weight': 9, 'podAffinityTerm': %s}]}}}"
                .formatted(kind, term(app, "kubernetes.io/hostname"));
    }

    private static String term(String app, String key) {
        return "{'labelSelector': {'matchLabels': {'app': '%s'}}, 'topologyKey': '%s'}".formatted(app, key);
    }

    public static String spread(String app, String key, String whenUnsatisfiable) {
        return "{'topologySpreadConstraints': [{'maxSkew': 1, 'topologyKey': '%s', 'whenUnsatisfiable': '%s', 'labelSelector': {'matchLabels': {'app': '%s'}}}]}"
                .formatted(key, whenUnsatisfiable, app);
    }

    public static SimTask listening(SimTask task) {
        return task.spec(task.inTemplate.andThen(spec -> spec.editFirstContainer()
                .addNewPort()
                .withHostPort(80)
                .endPort()
                .endContainer()));
    }

    public static String apart(String app, String key) {
        return required("podAntiAffinity", app, key);
    }
}
