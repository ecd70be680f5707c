package io.merapi.sandbox;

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

/** The command line of each component. Our own programs run from a copy, so that a rebuild cannot pull them away. */
record Launches(SandboxDir dir, Settings settings, Ports ports, Pki pki) {
    static final String TOKENS = "tokens.csv";
    static final String API_SERVER_READY = "/readyz";

    Launch prepare(Component component) throws IOException {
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
                                // There is no Service that must drop it first.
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

    private Launch etcd() {
        String clients = Ports.https(ports.etcdClients());
        String peers = Ports.https(ports.etcdPeers());
        return new Launch(
                List.of(
                        Programs.find("etcd").toString(),
                        "--data-dir=" + dir.state("etcd"),
                        "--logger=zap",
                        // Nothing in a sandbox need survive the machine, and benchmarks should not time the disk.
                        "--unsafe-no-fsync",
                        "--listen-metrics-urls=" + ports.url(Component.ETCD),
                        "--listen-client-urls=" + clients,
                        "--advertise-client-urls=" + clients,
                        "--client-cert-auth",
                        "--trusted-ca-file=" + pki.authority(),
                        "--cert-file=" + pki.certificate(),
                        "--key-file=" + pki.key(),
                        "--listen-peer-urls=" + peers,
                        "--initial-advertise-peer-urls=" + peers,
                        "--initial-cluster=default=" + peers,
                        "--peer-client-cert-auth",
                        "--peer-trusted-ca-file=" + pki.authority(),
                        "--peer-cert-file=" + pki.certificate(),
                        "--peer-key-file=" + pki.key()),
                // etcd 3.4 runs on ARM only when told to.
                System.getProperty("os.arch").equals("aarch64") ? Map.of("ETCD_UNSUPPORTED_ARCH", "arm64") : Map.of(),
                "/health");
    }

    private Launch apiServer() {
        return kubernetes(
                "kube-apiserver",
                Component.APISERVER,
                API_SERVER_READY,
                "--advertise-address=" + Ports.HOST,
                "--endpoint-reconciler-type=none",
                "--etcd-servers=" + Ports.https(ports.etcdClients()),
                "--etcd-cafile=" + pki.authority(),
                "--etcd-certfile=" + pki.certificate(),
                "--etcd-keyfile=" + pki.key(),
                "--authorization-mode=RBAC",
                "--token-auth-file=" + dir.state(TOKENS),
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=" + pki.tokenKey(),
                "--service-account-signing-key-file=" + pki.tokenKey(),
                "--service-cluster-ip-range=10.96.0.0/16",
                "--allow-privileged",
                // With an old etcd it would fail each watch that names no version, as Spark's do.
                "--feature-gates=WatchList=false",
                // Otherwise open watches hold up a stop for a minute.
                "--shutdown-watch-termination-grace-period=1s");
    }

    private Launch controllerManager() {
        return kubernetes(
                "kube-controller-manager",
                Component.CONTROLLER_MANAGER,
                "/healthz",
                "--kubeconfig=" + dir.kubeconfig(),
                "--controllers=*,-node-lifecycle-controller",
                "--leader-elect=false",
                "--root-ca-file=" + pki.authority(),
                "--service-account-private-key-file=" + pki.tokenKey(),
                "--flex-volume-plugin-dir=" + dir.state("volume-plugins"),
                "--kube-api-qps=200",
                "--kube-api-burst=400");
    }

    private Launch kubernetes(String program, Component component, String readyPath, String... flags) {
        var command = new ArrayList<>(List.of(
                Programs.find(program).toString(),
                "--bind-address=" + Ports.HOST,
                "--secure-port=" + ports.of(component),
                "--tls-cert-file=" + pki.certificate(),
                "--tls-private-key-file=" + pki.key()));
        command.addAll(List.of(flags));
        return new Launch(command, Map.of(), readyPath);
    }

    private Launch kubelet() throws IOException {
        Path copy = emptyCopy(Component.KUBELET.toString());
        var classPath = new StringJoiner(File.pathSeparator);
        int position = 0;
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            Path target = copy.resolve(position++ + "-" + Path.of(entry).getFileName());
            FileTrees.copy(Path.of(entry), target);
            classPath.add(dir.path().relativize(target).toString());
        }
        return new Launch(
                java(
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath.toString(),
                        KubeletMain.class.getName(),
                        dir.kubeconfig().toString(),
                        Integer.toString(ports.of(Component.KUBELET))),
                Map.of(),
                "/healthz");
    }

    Launch replica(Component service, String name) throws IOException {
        return service(service, name, Map.of());
    }

    private Launch service(Component service, Map<String, String> own) throws IOException {
        return service(service, "sandbox", own);
    }

    private Launch service(Component service, String replica, Map<String, String> own) throws IOException {
        Path build = settings.project().build(service, settings.nativeServices());
        Path copy = emptyCopy(service + "-" + replica);
        FileTrees.copy(build, copy);
        var environment = new HashMap<>(own);
        // Relative, because the variable is a list and the folder's name may hold its separator.
        environment.put(
                "KUBECONFIG", dir.path().relativize(dir.kubeconfig(service)).toString());
        environment.put("MERAPI_REPLICA", replica);
        environment.put("QUARKUS_HTTP_HOST", Ports.HOST);
        environment.put("QUARKUS_HTTP_PORT", Integer.toString(ports.of(service)));
        List<String> command = settings.nativeServices()
                ? List.of(
                        copy.resolve("merapi-" + service + "-runner").toString(),
                        "-XX:+ExitOnOutOfMemoryError",
                        temporaryFiles())
                : java(
                        "-jar",
                        dir.path().relativize(copy.resolve("quarkus-run.jar")).toString());
        return new Launch(command, environment, "/q/health/ready");
    }

    private Path emptyCopy(String name) throws IOException {
        Path copy = dir.state("programs/" + name);
        FileTrees.delete(copy);
        return copy;
    }

    /** What a killed process leaves behind then goes with the sandbox. */
    private String temporaryFiles() throws IOException {
        return "-Djava.io.tmpdir=" + Files.createDirectories(dir.state("tmp"));
    }

    private List<String> java(String... arguments) throws IOException {
        return Stream.concat(
                        Stream.of(
                                Programs.java().toString(),
                                "@" + settings.project().jvmOptions(),
                                "-Xms64m",
                                temporaryFiles()),
                        Stream.of(arguments))
                .toList();
    }
}
