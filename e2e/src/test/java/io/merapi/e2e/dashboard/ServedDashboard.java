package io.merapi.e2e.dashboard;

import io.merapi.api.Keys;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ClusterLister.KindListing;
import io.merapi.cli.dashboard.ClusterView;
import io.merapi.cli.dashboard.Dashboard;
import io.merapi.cli.dashboard.DashboardServer;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.cli.simulate.Simulation;
import io.merapi.cli.simulate.SimulationInput;
import io.merapi.cli.why.WhyAnswer;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The dashboard's real server, in this process, on a snapshot that the test can replace. It needs no control plane. */
public final class ServedDashboard implements AutoCloseable {
    /** Far from the browser's own time, so that a page which reads the browser's clock fails every test. */
    public static final Instant START = Instant.parse("2026-01-05T09:00:00Z");

    private final DashboardServer server;
    private volatile ClusterView view;
    private volatile Runnable beforeExplaining = () -> {};

    public ServedDashboard(ClusterSnapshot snapshot) {
        show(snapshot);
        server = Dashboard.serve(0, () -> view, this::explain);
    }

    private WhyAnswer explain(String namespace, String name) {
        beforeExplaining.run();
        return Dashboard.explainFromView(view, namespace, name);
    }

    /** Lets a test count the runs of {@code why}, hold them up, or make them fail. */
    public void beforeExplaining(Runnable action) {
        beforeExplaining = action;
    }

    /**
     * Runs the real services on the manifests from {@link #START}, in virtual time, as {@code simulate} does. The
     * annotations merapi.io/submit-after and sandbox.merapi.io/duration say when a job comes and how long a pod runs.
     */
    public static Simulation simulate(String manifests, Duration time) {
        return simulate(manifests, time, SchedulerConfig.BUILT_IN);
    }

    /** {@code conf} is the text of volcano-scheduler.conf. */
    public static Simulation simulate(String manifests, Duration time, String conf) {
        var settings =
                new ClusterSnapshot.SchedulerSettings(List.of(Keys.SCHEDULER_NAME), conf, VgpuResources.DEFAULT, true);
        var empty = new ClusterSnapshot(START, settings, List.of());
        return new SimulationInput(ManifestReader.read("test", manifests), "default")
                .run(empty, _ -> List.of(), null, time)
                .runUntil(START.plus(time));
    }

    /** The page gets the objects as a user with all rights does, after redaction. */
    public void show(ClusterSnapshot snapshot) {
        show(ClusterLister.of(new ClusterSnapshot(
                snapshot.time(),
                snapshot.schedulerSettings(),
                snapshot.all().stream()
                        .map(object -> ObjectRedactor.redact(
                                object.kind(), object.json().deepCopy()))
                        .toList())));
    }

    public void show(ClusterLister listing) {
        view = new ClusterView("https://cluster.example:6443", listing);
    }

    /** What a user gets who may list some resources in the whole cluster, and others in the namespace vision. */
    static ClusterLister visible(ClusterSnapshot cluster, List<String> inCluster, List<String> inVision) {
        ClusterLister all = ClusterLister.of(cluster);
        return all.with(all.listings().stream()
                .map(listing -> {
                    String resource = SchedulingKinds.kubectlPlural(listing.kind());
                    boolean listed = inVision.contains(resource);
                    return inCluster.contains(resource)
                            ? listing
                            : new KindListing(
                                    listing.kind(),
                                    "vision",
                                    listed ? "1" : "",
                                    false,
                                    listing.objects().stream()
                                            .filter(object ->
                                                    listed && object.namespace().equals("vision"))
                                            .toList());
                })
                .toList());
    }

    /** It ends with a slash, so a query may be appended. */
    public String url() {
        return server.url();
    }

    @Override
    public void close() {
        server.close();
    }
}
