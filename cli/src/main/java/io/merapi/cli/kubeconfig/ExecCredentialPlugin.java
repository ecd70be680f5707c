package io.merapi.cli.kubeconfig;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Runs a kubeconfig user's exec credential plugin, and adds its token to each request. The plugin runs again when its
 * credential has expired, or the API server answers 401.
 *
 * <p>fabric8 7.5 can run plugins too, but it passes their arguments through a shell, reads their standard error as part
 * of the credential, sets no KUBERNETES_EXEC_INFO, gives them no terminal, and only logs their failures.
 */
final class ExecCredentialPlugin implements Interceptor {
    private static final String AUTHORIZATION = "Authorization";
    private static final String CLUSTER_EXTENSION = "client.authentication.k8s.io/exec";

    /** The status of the ExecCredential that the plugin printed. A field that it left out is empty. */
    record Credential(String token, String certificatePem, String keyPem, Instant expiry) {}

    private final ExecConfig exec;
    private final Path kubeconfigFolder;
    private final Cluster cluster;
    private final Config config;
    private @Nullable Credential cached;

    ExecCredentialPlugin(ExecConfig exec, Path kubeconfigFolder, Cluster cluster, Config config) {
        this.exec = exec;
        this.kubeconfigFolder = kubeconfigFolder;
        this.cluster = cluster;
        this.config = config;
    }

    synchronized Credential credential() {
        if (cached == null || cached.expiry().isBefore(Instant.now())) {
            cached = parse(run());
        }
        return cached;
    }

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
        authorize(builder);
    }

    /** Of many parallel requests that are rejected with the same token, only the first runs the plugin. */
    @Override
    public synchronized CompletableFuture<Boolean> afterFailure(
            BasicBuilder builder, HttpResponse<?> response, RequestTags tags) {
        if (response.code() != 401) {
            return CompletableFuture.completedFuture(false);
        }
        if (cached != null && response.request().headers(AUTHORIZATION).contains("Bearer " + cached.token())) {
            cached = null;
        }
        return CompletableFuture.completedFuture(authorize(builder));
    }

    /** Returns whether the credential has a token. */
    private boolean authorize(BasicBuilder request) {
        String token = credential().token();
        if (!token.isEmpty()) {
            request.setHeader(AUTHORIZATION, "Bearer " + token);
        }
        return !token.isEmpty();
    }

    private byte[] run() {
        String program = WireValues.textOr(exec.getCommand(), "");
        List<String> command = new ArrayList<>();
        command.add(program.contains("/") ? kubeconfigFolder.resolve(program).toString() : program);
        command.addAll(WireValues.listOrEmpty(exec.getArgs()));
        boolean interactive = isInteractive();
        var builder = new ProcessBuilder(command)
                .redirectError(Redirect.INHERIT)
                .redirectInput(interactive ? Redirect.INHERIT : Redirect.PIPE);
        WireValues.listOrEmpty(exec.getEnv())
                .forEach(variable ->
                        builder.environment().put(variable.getName(), WireValues.textOr(variable.getValue(), "")));
        try {
            builder.environment()
                    .put("KUBERNETES_EXEC_INFO", execInfo(interactive).toString());
            Process process = builder.start();
            process.getOutputStream().close();
            try (InputStream output = process.getInputStream()) {
                byte[] printed = output.readAllBytes();
                int exitCode = process.onExit().join().exitValue();
                if (exitCode != 0) {
                    throw failure("failed with exit code " + exitCode);
                }
                return printed;
            }
        } catch (IOException e) {
            throw failure(
                    ("cannot be run: " + e.getMessage() + "\n" + WireValues.textOr(exec.getInstallHint(), "")).strip());
        }
    }

    private boolean isInteractive() {
        boolean hasTerminal = Optional.ofNullable(System.console())
                .filter(Console::isTerminal)
                .isPresent();
        if (!hasTerminal && "Always".equals(exec.getInteractiveMode())) {
            throw failure("needs a terminal");
        }
        return hasTerminal && !"Never".equals(exec.getInteractiveMode());
    }

    private ObjectNode execInfo(boolean interactive) throws IOException {
        ObjectNode info = Json.object().put("apiVersion", exec.getApiVersion()).put("kind", "ExecCredential");
        ObjectNode spec = info.putObject("spec").put("interactive", interactive);
        if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
            ObjectNode clusterInfo = Json.MAPPER.valueToTree(cluster);
            clusterInfo.remove(List.of("certificate-authority", "extensions"));
            if (config.getCaCertData() == null && config.getCaCertFile() != null) {
                clusterInfo.put(
                        "certificate-authority-data",
                        CertUtils.getInputStreamFromDataOrFile(null, config.getCaCertFile())
                                .readAllBytes());
            }
            WireValues.listOrEmpty(cluster.getExtensions()).stream()
                    .filter(extension -> CLUSTER_EXTENSION.equals(extension.getName()))
                    .forEach(extension -> clusterInfo.set("config", Json.MAPPER.valueToTree(extension.getExtension())));
            spec.set("cluster", clusterInfo);
        }
        return info;
    }

    /** An error never quotes the output, which may hold a secret. */
    private Credential parse(byte[] output) {
        JsonNode printed;
        try {
            printed = Json.MAPPER.readTree(output);
        } catch (IOException e) {
            throw failure("did not print an ExecCredential in JSON");
        }
        if (!printed.path("apiVersion").asText().equals(exec.getApiVersion())) {
            throw failure("did not print an ExecCredential of " + exec.getApiVersion());
        }
        JsonNode status = printed.path("status");
        String expiry = status.path("expirationTimestamp").asText("");
        var credential = new Credential(
                status.path("token").asText(""),
                status.path("clientCertificateData").asText(""),
                status.path("clientKeyData").asText(""),
                expiry.isEmpty() ? Instant.MAX : WireValues.timeOrEpoch(expiry));
        if (credential.token().isEmpty()
                && (credential.certificatePem().isEmpty() || credential.keyPem().isEmpty())) {
            throw failure("gave neither a token nor a client certificate with its key");
        }
        return credential;
    }

    private CommandException failure(String what) {
        return new CommandException("the kubeconfig's exec plugin "
                + WireValues.quote(WireValues.textOr(exec.getCommand(), "")) + " " + what);
    }
}
