package io.merapi.cli.doctor;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.crd.Crds;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.create.JobManifestOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.ConfigException;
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
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The health checks of kubectl merapi doctor: one for each component, from the API server and the CRDs to the nodes.
 */
public record InstallationChecks(ResourceClient api, String namespace) {
    /** The outcome of a check. It is UNKNOWN if the user lacks the permission to make it. */
    public enum Health {
        OK,
        WARNING,
        FAILED,
        UNKNOWN
    }

    /** The result of one check. {@code remedy} is empty if the user need not do anything. */
    public record Finding(String part, Health health, String detail, String remedy) {
        static Finding hidden(String part) {
            return new Finding(part, Health.UNKNOWN, "hidden from you", "");
        }
    }

    private static final String INSTALL_REMEDY = "install the chart, or run helm upgrade with it";
    private static final String GPU_POD_WEBHOOKS = "zz-merapi-gpu-pods";
    private static final Duration CERTIFICATE_MARGIN = Duration.ofDays(7);

    List<Finding> runAll() {
        var server = new Finding(
                "API server", Health.OK, api.get("/version").path("gitVersion").asText() + " at " + api.server(), "");
        Optional<StoredObject> configMap = ClusterLister.findSchedulerConfigMap(api);
        String systemNamespace = configMap.map(StoredObject::namespace).orElse("merapi-system");
        Map<String, Function<String, Finding>> checks = new LinkedHashMap<>();
        checks.put("CRDs", this::checkCrds);
        checks.put("webhooks", this::checkWebhooks);
        checks.put("admission", component -> checkAdmission(component, systemNamespace));
        checks.put("controller", component -> checkLeader(component, systemNamespace));
        checks.put("scheduler", component -> checkLeader(component, systemNamespace));
        checks.put("configuration", component -> checkConfiguration(component, configMap));
        checks.put("queues", this::checkQueues);
        checks.put("queue policies", component -> QueuePolicyCheck.check(component, api));
        var nodes = new NodeChecks(api, namespace);
        checks.put("nodes", nodes::checkNodes);
        checks.put("GPUs", nodes::checkGpus);
        checks.put("GPU kinds", nodes::checkGpuKinds);
        checks.put("NodeReservations", component -> NodeReservationCheck.check(component, api));
        checks.put("pods", new LostPodCheck(api)::check);
        return Stream.concat(Stream.of(server), checks.entrySet().stream().map(check -> {
                    try {
                        return check.getValue().apply(check.getKey());
                    } catch (ApiStatusException e) {
                        return e.isForbidden()
                                ? Finding.hidden(check.getKey())
                                : new Finding(
                                        check.getKey(), Health.FAILED, String.valueOf(e.getMessage()), INSTALL_REMEDY);
                    }
                }))
                .toList();
    }

    private Finding checkCrds(String component) {
        List<String> missing = Crds.KINDS.stream()
                .filter(kind -> !isServed(kind))
                .map(HasMetadata::getFullResourceName)
                .toList();
        return missing.isEmpty()
                ? new Finding(component, Health.OK, "all " + Crds.KINDS.size() + " are served", "")
                : new Finding(component, Health.FAILED, "missing: " + String.join(", ", missing), INSTALL_REMEDY);
    }

    private boolean isServed(Class<? extends HasMetadata> kind) {
        try {
            return api.get("/apis/" + HasMetadata.getApiVersion(kind))
                    .path("resources")
                    .findValuesAsText("name")
                    .contains(HasMetadata.getPlural(kind));
        } catch (ApiStatusException e) {
            return false;
        }
    }

    private Finding checkWebhooks(String component) {
        List<StoredObject> all = Stream.concat(
                        api.list(MutatingWebhookConfiguration.class, "", "").stream(),
                        api.list(ValidatingWebhookConfiguration.class, "", "").stream())
                .toList();
        List<StoredObject> merapiWebhooks = all.stream()
                .filter(configuration ->
                        Set.of("merapi-admission", GPU_POD_WEBHOOKS).contains(configuration.name()))
                .toList();
        List<String> volcanoWebhooks = all.stream()
                .map(StoredObject::name)
                .filter(name -> name.startsWith("volcano-admission-service-"))
                .toList();
        if (merapiWebhooks.size() == 2
                && merapiWebhooks.stream().map(StoredObject::name).noneMatch(GPU_POD_WEBHOOKS::equals)) {
            return new Finding(
                    component,
                    Health.FAILED,
                    "the configuration " + GPU_POD_WEBHOOKS + " is missing, so only vcjobs can ask for " + Keys.ANY_GPU,
                    INSTALL_REMEDY);
        }
        if (merapiWebhooks.size() < 3) {
            return new Finding(
                    component,
                    Health.FAILED,
                    "a configuration merapi-admission is missing, so jobs are not checked or given their defaults",
                    INSTALL_REMEDY);
        }
        if (!volcanoWebhooks.isEmpty()) {
            return new Finding(
                    component,
                    Health.FAILED,
                    "Volcano's are still there: " + String.join(", ", volcanoWebhooks),
                    "remove Volcano as the guide to migration says");
        }
        Instant expiry = merapiWebhooks.stream()
                .map(configuration -> caExpiry(configuration.text("/webhooks/0/clientConfig/caBundle")))
                .min(Comparator.naturalOrder())
                .orElseThrow();
        String detail = expiry.equals(Instant.EPOCH)
                ? "they have no certificate authority"
                : "their certificate authority is valid until " + WireValues.formatTime(expiry);
        return expiry.isAfter(api.now().plus(CERTIFICATE_MARGIN))
                ? new Finding(component, Health.OK, detail, "")
                : new Finding(component, Health.WARNING, detail, "admission renews it; see its log");
    }

    private static Instant caExpiry(String bundle) {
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

    /**
     * Submits a job as a dry run. A denial by the webhook counts as healthy, because it shows that the webhook answers.
     */
    private Finding checkAdmission(String component, String systemNamespace) {
        ObjectNode job = new JobManifestOptions("merapi-doctor", "doctor").manifest();
        try {
            api.create(Job.class, namespace, job, true);
        } catch (ApiStatusException e) {
            String cause = String.valueOf(e.getMessage());
            if (e.isForbidden() || e.isNotFound()) {
                return new Finding(
                        component, Health.UNKNOWN, "a dry run of a job is not possible in namespace " + namespace, "");
            } else if (!cause.contains("denied the request")) {
                return new Finding(
                        component,
                        Health.FAILED,
                        "no job can be submitted: " + cause,
                        troubleshootingCommands(component, systemNamespace));
            }
        }
        return new Finding(component, Health.OK, "it answers a dry run of a job", "");
    }

    private Finding checkLeader(String component, String systemNamespace) {
        Optional<StoredObject> lease =
                api.list(Lease.class, systemNamespace, ResourceClient.nameSelector("merapi-" + component)).stream()
                        .filter(each -> !each.text("/spec/holderIdentity").isEmpty())
                        .findFirst();
        if (lease.isEmpty()) {
            return new Finding(
                    component, Health.FAILED, "no replica leads", troubleshootingCommands(component, systemNamespace));
        }
        String renewed = lease.get().text("/spec/renewTime");
        String holder = lease.get().text("/spec/holderIdentity");
        return WireValues.timeOrEpoch(renewed)
                        .plusSeconds(lease.get()
                                .json()
                                .at("/spec/leaseDurationSeconds")
                                .asLong())
                        .isBefore(api.now())
                ? new Finding(
                        component,
                        Health.FAILED,
                        holder + " last renewed its lease " + OutputFormat.age(renewed, api.now()) + " ago",
                        troubleshootingCommands(component, systemNamespace))
                : new Finding(component, Health.OK, holder + " leads", "");
    }

    private static String troubleshootingCommands(String service, String systemNamespace) {
        return "kubectl -n " + systemNamespace + " describe deployment/merapi-" + service + "; kubectl -n "
                + systemNamespace + " logs deployment/merapi-" + service;
    }

    private static Finding checkConfiguration(String component, Optional<StoredObject> configMap) {
        if (configMap.isEmpty()) {
            return new Finding(
                    component,
                    Health.UNKNOWN,
                    "the ConfigMap " + ClusterLister.CONFIG_MAP + " is missing, or hidden from you",
                    "");
        }
        String remedy = "correct scheduler.config in the chart's values";
        try {
            List<String> warnings = SchedulerConfigParser.parse(configMap.get().text("/data/" + ClusterLister.CONF_KEY))
                    .warnings();
            return warnings.isEmpty()
                    ? new Finding(component, Health.OK, "it is valid", "")
                    : new Finding(component, Health.WARNING, String.join("; ", warnings), remedy);
        } catch (ConfigException e) {
            return new Finding(
                    component, Health.FAILED, "it is refused, and an older one is in force: " + e.getMessage(), remedy);
        }
    }

    private Finding checkQueues(String component) {
        Map<String, String> states = api.list(Queue.class, "", "").stream()
                .collect(Collectors.toMap(StoredObject::name, queue -> queue.text("/status/state")));
        if (!states.containsKey(Keys.DEFAULT_QUEUE)) {
            return new Finding(
                    component, Health.FAILED, "there is no queue default", "the scheduler makes it when it starts");
        }
        return QueueState.OPEN.wire().equals(states.get(Keys.DEFAULT_QUEUE))
                ? new Finding(component, Health.OK, "there are " + states.size() + ", and default is open", "")
                : new Finding(
                        component,
                        Health.WARNING,
                        "default is not open, so jobs that name no queue are refused",
                        "kubectl merapi queue open default");
    }
}
