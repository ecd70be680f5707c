package io.merapi.e2e.chart;

/** The chart's roles for users, for tests on a cluster where the chart is not installed. */
public final class UserRoles {
    private UserRoles() {}

    /** The roles, and a binding of the cluster viewer to the group unless that is empty. */
    public static String manifests(String clusterViewerGroup) {
        String groups = clusterViewerGroup.isEmpty() ? "" : "'" + clusterViewerGroup + "'";
        return Helm.HELM4
                .template("userRoles: {clusterViewerGroups: [" + groups + "]}", "--show-only=templates/user-roles.yaml")
                .orThrow()
                .stdout();
    }
}
