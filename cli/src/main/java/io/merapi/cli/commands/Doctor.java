package io.merapi.cli.commands;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.crd.Crds;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.cli.console.Format;
import io.merapi.cli.kube.Api;
import io.merapi.cli.kube.Refusal;
import io.merapi.cli.kube.Survey;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.views.NodeView;
import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Examines an installation, part by part. */
public record Doctor(Api api, String namespace) {
    public enum Health {
        OK,
        WARNING,
        FAILED,
        UNKNOWN
    }

    /** {@code remedy} is empty where nothing need be done. */
    public record Finding(String part, Health health, String detail, String remedy) {}

    private static final String INSTALL = "install the chart, or run helm upgrade with it";
    private static final Duration CERTIFICATE_MARGIN = Duration.ofDays(7);

    List<Finding> examine() {
        var server = new Finding(
                "API server", Health.OK, api.get("/version").path("gitVersion").asText() + " at " + api.server(), "");
        Optional<Item> settings = Survey.configMap(api);
        String home = settings.map(Item::namespace).orElse("merapi-system");
        Map<String, Function<String, Finding>> checks = new LinkedHashMap<>();
        checks.put("CRDs", this::crds);
        checks.put("webhooks", this::webhooks);
        checks.put("admission", part -> admission(part, home));
        checks.put("controller", part -> leader(part, home));
        checks.put("scheduler", part -> leader(part, home));
        checks.put("configuration", part -> configuration(part, settings));
        checks.put("queues", this::queues);
        checks.put("nodes", this::nodes);
        checks.put("pods", new LostPodCheck(api)::examine);
        return Stream.concat(Stream.of(server), checks.entrySet().stream().map(check -> {
                    try {
                        return check.getValue().apply(check.getKey());
                    } catch (Refusal e) {
                        return e.isForbidden()
                                ? new Finding(check.getKey(), Health.UNKNOWN, "hidden from you", "")
                                : new Finding(check.getKey(), Health.FAILED, String.valueOf(e.getMessage()), INSTALL);
                    }
                }))
                .toList();
    }

    private Finding crds(String part) {
        List<String> missing = Crds.KINDS.stream()
                .filter(kind -> !isServed(kind))
                .map(HasMetadata::getFullResourceName)
                .toList();
        return missing.isEmpty()
                ? new Finding(part, Health.OK, "all " + Crds.KINDS.size() + " are served", "")
                : new Finding(part, Health.FAILED, "missing: " + String.join(", ", missing), INSTALL);
    }

    private boolean isServed(Class<? extends HasMetadata> kind) {
        try {
            return api.get("/apis/" + HasMetadata.getApiVersion(kind))
                    .path("resources")
                    .findValuesAsText("name")
                    .contains(HasMetadata.getPlural(kind));
        } catch (Refusal e) {
            return false;
        }
    }

    private Finding webhooks(String part) {
        List<Item> all = Stream.concat(
                        api.list(MutatingWebhookConfiguration.class, "", "").stream(),
                        api.list(ValidatingWebhookConfiguration.class, "", "").stream())
                .toList();
        List<Item> ours = all.stream()
                .filter(hooks -> hooks.name().equals("merapi-admission"))
                .toList();
        List<String> volcanos = all.stream()
                .map(Item::name)
                .filter(name -> name.startsWith("volcano-admission-service-"))
                .toList();
        if (ours.size() < 2) {
            return new Finding(
                    part,
                    Health.FAILED,
                    "a configuration merapi-admission is missing, so jobs are not checked or given their defaults",
                    INSTALL);
        }
        if (!volcanos.isEmpty()) {
            return new Finding(
                    part,
                    Health.FAILED,
                    "Volcano's are still there: " + String.join(", ", volcanos),
                    "remove Volcano as the guide to migration says");
        }
        Instant expiry = ours.stream()
                .map(hooks -> expiry(hooks.text("/webhooks/0/clientConfig/caBundle")))
                .min(Comparator.naturalOrder())
                .orElseThrow();
        String detail = expiry.equals(Instant.EPOCH)
                ? "they have no certificate authority"
                : "their certificate authority is valid until " + Wire.time(expiry);
        return expiry.isAfter(api.now().plus(CERTIFICATE_MARGIN))
                ? new Finding(part, Health.OK, detail, "")
                : new Finding(part, Health.WARNING, detail, "admission renews it; see its log");
    }

    private static Instant expiry(String bundle) {
        try {
            return CertificateFactory.getInstance("X.509")
                    .generateCertificates(
                            new ByteArrayInputStream(Base64.getDecoder().decode(bundle)))
                    .stream()
                    .map(authority ->
                            ((X509Certificate) authority).getNotAfter().toInstant())
                    .max(Comparator.naturalOrder())
                    .orElse(Instant.EPOCH);
        } catch (CertificateException e) {
            return Instant.EPOCH;
        }
    }

    /** A refusal by the webhook shows that it answers. */
    private Finding admission(String part, String home) {
        ObjectNode job = new JobDraft("merapi-doctor", "doctor").manifest();
        try {
            api.create(Job.class, namespace, job, true);
        } catch (Refusal e) {
            String cause = String.valueOf(e.getMessage());
            if (e.isForbidden() || e.isNotFound()) {
                return new Finding(
                        part, Health.UNKNOWN, "a dry run of a job is not possible in namespace " + namespace, "");
            } else if (!cause.contains("denied the request")) {
                return new Finding(part, Health.FAILED, "no job can be submitted: " + cause, look(part, home));
            }
        }
        return new Finding(part, Health.OK, "it answers a dry run of a job", "");
    }

    private Finding leader(String part, String home) {
        Optional<Item> lease = api.list(Lease.class, home, Api.named("merapi-" + part)).stream()
                .filter(each -> !each.text("/spec/holderIdentity").isEmpty())
                .findFirst();
        if (lease.isEmpty()) {
            return new Finding(part, Health.FAILED, "no replica leads", look(part, home));
        }
        String renewed = lease.get().text("/spec/renewTime");
        String holder = lease.get().text("/spec/holderIdentity");
        return Wire.instant(renewed)
                        .plusSeconds(lease.get()
                                .json()
                                .at("/spec/leaseDurationSeconds")
                                .asLong())
                        .isBefore(api.now())
                ? new Finding(
                        part,
                        Health.FAILED,
                        holder + " last renewed its lease " + Format.age(renewed, api.now()) + " ago",
                        look(part, home))
                : new Finding(part, Health.OK, holder + " leads", "");
    }

    private static String look(String service, String home) {
        return "kubectl -n " + home + " describe deployment/merapi-" + service + "; kubectl -n " + home
                + " logs deployment/merapi-" + service;
    }

    private static Finding configuration(String part, Optional<Item> settings) {
        if (settings.isEmpty()) {
            return new Finding(
                    part, Health.UNKNOWN, "the ConfigMap " + Survey.CONFIG_MAP + " is missing, or hidden from you", "");
        }
        String remedy = "correct scheduler.config in the chart's values";
        try {
            List<String> warnings = SchedulerConfig.parse(settings.get().text("/data/" + Survey.CONF))
                    .warnings();
            return warnings.isEmpty()
                    ? new Finding(part, Health.OK, "it is valid", "")
                    : new Finding(part, Health.WARNING, String.join("; ", warnings), remedy);
        } catch (ConfigException e) {
            return new Finding(
                    part, Health.FAILED, "it is refused, and an older one is in force: " + e.getMessage(), remedy);
        }
    }

    private Finding queues(String part) {
        Map<String, String> states = api.list(Queue.class, "", "").stream()
                .collect(Collectors.toMap(Item::name, queue -> queue.text("/status/state")));
        if (!states.containsKey(Keys.DEFAULT_QUEUE)) {
            return new Finding(
                    part, Health.FAILED, "there is no queue default", "the scheduler makes it when it starts");
        }
        return QueueState.OPEN.wire().equals(states.get(Keys.DEFAULT_QUEUE))
                ? new Finding(part, Health.OK, "there are " + states.size() + ", and default is open", "")
                : new Finding(
                        part,
                        Health.WARNING,
                        "default is not open, so jobs that name no queue are refused",
                        "kubectl merapi queue open default");
    }

    private Finding nodes(String part) {
        List<Item> items = Stream.concat(
                        api.list(Node.class, "", "").stream(), Survey.list(api, GpuKind.class, "").items().stream())
                .toList();
        List<NodeView> nodes = NodeView.pools(new Snapshot(api.now(), Snapshot.Setup.BUILT_IN, items)).stream()
                .flatMap(pool -> pool.nodes().stream())
                .toList();
        long serving = nodes.stream().filter(NodeView::inService).count();
        List<String> unused = items.stream()
                .filter(item -> item.kind() == GpuKind.class)
                .map(Item::name)
                .filter(kind -> nodes.stream()
                        .noneMatch(node -> Wire.items(node.gpuKinds(), ",").contains(kind)))
                .toList();
        String detail = serving + " of " + nodes.size() + " are in service";
        if (serving == 0) {
            return new Finding(part, Health.WARNING, detail, "kubectl get nodes");
        }
        return unused.isEmpty()
                ? new Finding(part, Health.OK, detail, "")
                : new Finding(
                        part,
                        Health.WARNING,
                        detail + ", and none has the GpuKind " + String.join(", ", unused),
                        "check the kind's nodeSelector, and the vendor's device plugin");
    }
}
