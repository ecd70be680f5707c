package io.merapi.sandbox;

import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.Ports;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.Executables;
import io.merapi.sandbox.host.FileTrees;
import io.merapi.sandbox.kubelet.KubeletMain;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Builds the command line of each component. Merapi's own programs run from a copy in the sandbox's folder, so that a
 * rebuild does not replace the files of a running process.
 */
record LaunchSpecFactory(SandboxDir dir, SandboxSettings settings, Ports ports, Pki pki) {
    /** The features of Dynamic Resource Allocation that are alpha in Kubernetes 1.34, and on by default from 1.36. */
    private static final String DEVICE_FEATURE_GATES =
            "DRAConsumableCapacity=true,DRAPartitionableDevices=true,DRADeviceTaints=true";

    static final String TOKEN_FILE = "tokens.csv";
    static final String API_SERVER_READY_PATH = "/readyz";

    LaunchSpec create(Component component) throws IOException {
        return switch (component) {
            case ETCD -> etcd();
            case APISERVER -> apiServer();
            case CONTROLLER_MANAGER -> controllerManager();
            case KUBELET -> kubelet();
            case ADMISSION ->
                service(
                        component,
                        Map.of(
                                "QUARKUS_HTTP_SSL_PORT",
                                Integer.toString(ports.webhooks()),
                                "MERAPI_TLS_ROTATION_STEP",
                                "3s",
                                // No Service routes to this process, so there are no endpoints to drain before it
                                // stops.
                                "QUARKUS_SHUTDOWN_DELAY",
                                "0s"));
            case CONTROLLER -> service(component, Map.of());
            case SCHEDULER ->
                service(
                        component,
                        settings.schedulerConf() == null
                                ? Map.of()
                                : Map.of(
                                        "MERAPI_SCHEDULER_CONF",
                                        settings.schedulerConf().toString()));
        };
    }

    private LaunchSpec etcd() {
        String clients = Ports.https(ports.etcdClients());
        String peers = Ports.https(ports.etcdPeers());
        return new LaunchSpec(
                List.of(
                        Executables.require("etcd").toString(),
                        "--data-dir=" + dir.state("etcd"),
                        "--logger=zap",
                        // A sandbox's data need not survive a crash of the machine, and benchmarks should not measure
                        // the disk.
                        "--unsafe-no-fsync",
                        "--listen-metrics-urls=" + ports.url(Component.ETCD),
                        "--listen-client-urls=" + clients,
                        "--advertise-client-urls=" + clients,
                        "--client-cert-auth",
                        "--trusted-ca-file=" + pki.caCertificate(),
                        "--cert-file=" + pki.certificate(),
                        "--key-file=" + pki.key(),
                        "--listen-peer-urls=" + peers,
                        "--initial-advertise-peer-urls=" + peers,
                        "--initial-cluster=default=" + peers,
                        "--peer-client-cert-auth",
                        "--peer-trusted-ca-file=" + pki.caCertificate(),
                        "--peer-cert-file=" + pki.certificate(),
                        "--peer-key-file=" + pki.key()),
                // etcd 3.4 runs on ARM only when told to.
                System.getProperty("os.arch").equals("aarch64") ? Map.of("ETCD_UNSUPPORTED_ARCH", "arm64") : Map.of(),
                "/health");
    }

    private LaunchSpec apiServer() {
        return controlPlaneComponent(
                "kube-apiserver",
                Component.APISERVER,
                API_SERVER_READY_PATH,
                "--advertise-address=" + Ports.HOST,
                "--endpoint-reconciler-type=none",
                "--etcd-servers=" + Ports.https(ports.etcdClients()),
                "--etcd-cafile=" + pki.caCertificate(),
                "--etcd-certfile=" + pki.certificate(),
                "--etcd-keyfile=" + pki.key(),
                "--authorization-mode=RBAC",
                "--token-auth-file=" + dir.state(TOKEN_FILE),
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=" + pki.tokenKey(),
                "--service-account-signing-key-file=" + pki.tokenKey(),
                "--service-cluster-ip-range=10.96.0.0/16",
                "--allow-privileged",
                // With an old etcd, WatchList fails every watch that has no resourceVersion, and Spark's watches have
                // none.
                "--feature-gates=WatchList=false," + DEVICE_FEATURE_GATES,
                // The version in which Kubernetes 1.34 serves DeviceTaintRules.
                "--runtime-config=resource.k8s.io/v1alpha3=true",
                // Without this flag, open watches delay a shutdown by a minute.
                "--shutdown-watch-termination-grace-period=1s");
    }

    private LaunchSpec controllerManager() {
        return controlPlaneComponent(
                "kube-controller-manager",
                Component.CONTROLLER_MANAGER,
                "/healthz",
                "--kubeconfig=" + dir.kubeconfig(),
                "--controllers=*,-node-lifecycle-controller",
                "--feature-gates=" + DEVICE_FEATURE_GATES,
                "--leader-elect=false",
                "--root-ca-file=" + pki.caCertificate(),
                "--service-account-private-key-file=" + pki.tokenKey(),
                "--flex-volume-plugin-dir=" + dir.state("volume-plugins"),
                "--kube-api-qps=200",
                "--kube-api-burst=400");
    }

    private LaunchSpec controlPlaneComponent(String program, Component component, String readyPath, String... flags) {
        var command = new ArrayList<>(List.of(
                Executables.require(program).toString(),
                "--bind-address=" + Ports.HOST,
                "--secure-port=" + ports.of(component),
                "--tls-cert-file=" + pki.certificate(),
                "--tls-private-key-file=" + pki.key()));
        command.addAll(List.of(flags));
        return new LaunchSpec(command, Map.of(), readyPath);
    }

    private LaunchSpec kubelet() throws IOException {
        Path copy = emptyProgramDir(Component.KUBELET.toString());
        var classPath = new StringJoiner(File.pathSeparator);
        int position = 0;
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path target = copy.resolve(position++ + "-" + Path.of(entry).getFileName());
            FileTrees.copy(Path.of(entry), target);
            classPath.add(dir.path().relativize(target).toString());
        }
        return new LaunchSpec(
                javaCommand(
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath.toString(),
                        KubeletMain.class.getName(),
                        dir.kubeconfig().toString(),
                        Integer.toString(ports.of(Component.KUBELET))),
                Map.of(),
                "/healthz");
    }

    LaunchSpec replica(Component service, String name) throws IOException {
        return service(service, name, Map.of());
    }

    private LaunchSpec service(Component service, Map<String, String> extraEnvironment) throws IOException {
        return service(service, "sandbox", extraEnvironment);
    }

    private LaunchSpec service(Component service, String replica, Map<String, String> extraEnvironment)
            throws IOException {
        Path build = settings.project().serviceBuild(service, settings.nativeServices());
        Path copy = emptyProgramDir(service + "-" + replica);
        FileTrees.copy(build, copy);
        var environment = new HashMap<>(extraEnvironment);
        // The path is relative because KUBECONFIG is a list, and the absolute path may contain its separator ":".
        environment.put(
                "KUBECONFIG", dir.path().relativize(dir.kubeconfig(service)).toString());
        environment.put("MERAPI_REPLICA", replica);
        environment.put("QUARKUS_HTTP_HOST", Ports.HOST);
        environment.put("QUARKUS_HTTP_PORT", Integer.toString(ports.of(service)));
        List<String> command = settings.nativeServices()
                ? List.of(
                        copy.resolve("merapi-" + service + "-runner").toString(),
                        "-XX:+ExitOnOutOfMemoryError",
                        tmpDirOption())
                : javaCommand(
                        "-jar",
                        dir.path().relativize(copy.resolve("quarkus-run.jar")).toString());
        return new LaunchSpec(command, environment, "/q/health/ready");
    }

    private Path emptyProgramDir(String name) throws IOException {
        Path copy = dir.state("programs/" + name);
        FileTrees.delete(copy);
        return copy;
    }

    /** Keeps temporary files inside the sandbox's folder, so that those of a killed process are deleted with it. */
    private String tmpDirOption() throws IOException {
        return "-Djava.io.tmpdir=" + Files.createDirectories(dir.state("tmp"));
    }

    private List<String> javaCommand(String... arguments) throws IOException {
        return Stream.concat(
                        Stream.of(
                                Executables.java().toString(),
                                "@" + settings.project().jvmOptions(),
                                "-Xms64m",
                                tmpDirOption()),
                        Stream.of(arguments))
                .toList();
    }
}
