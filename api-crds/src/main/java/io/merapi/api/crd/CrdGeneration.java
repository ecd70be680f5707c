package io.merapi.api.crd;

import static java.util.Objects.requireNonNull;

import io.fabric8.crdv2.generator.CRDGenerator;
import io.fabric8.crdv2.generator.CRDPostProcessor;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceColumnDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinitionVersion;
import io.fabric8.kubernetes.api.model.apiextensions.v1.JSONSchemaProps;
import io.fabric8.kubernetes.api.model.apiextensions.v1.ValidationRule;
import io.merapi.api.Keys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Generates the CRDs during the build. It runs fabric8's generator, and then adds what annotations cannot express. */
public final class CrdGeneration implements CRDPostProcessor {
    private static final String NUMBER = "(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))";
    private static final String QUANTITY = "^" + NUMBER + "(([KMGTPE]i)|[numkMGTPE]|([eE]" + NUMBER + "))?$";
    private static final Set<String> UNSIZED_FIELDS = Set.of("highestTierAllowed", "port", "tier");
    private static final Set<String> LONG_FIELDS =
            Set.of("startingDeadlineSeconds", "nodeCount", "observedGeneration", "tolerationSeconds");
    private static final Set<String> TIME_FIELDS = Set.of(
            "lastTransitionTime",
            "lastScheduleTime",
            "lastSuccessfulTime",
            "createTime",
            "start",
            "startTimestamp",
            "endTimestamp");

    public static void main(String[] args) throws IOException {
        new CRDGenerator()
                .customResourceClasses(Crds.KINDS)
                .withPostProcessor(new CrdGeneration())
                .inOutputDir(Files.createDirectories(Path.of(args[0])).toFile())
                .generate();
    }

    @Override
    public HasMetadata process(HasMetadata resource, String crdSpecVersion) {
        var crd = (CustomResourceDefinition) resource;
        String kind = crd.getSpec().getNames().getKind();
        crd.getSpec().getNames().setListKind(kind + "List");
        CustomResourceDefinitionVersion version = crd.getSpec().getVersions().getFirst();
        JSONSchemaProps root = version.getSchema().getOpenAPIV3Schema();
        switch (kind) {
            case "Job" -> {
                describe(
                        root,
                        "A batch job, called a vcjob, with one or more tasks. At least minAvailable of its pods"
                                + " start together, or none does.");
                version.setAdditionalPrinterColumns(List.of(
                        text("STATUS", ".status.state.phase"),
                        count("minAvailable", ".status.minAvailable"),
                        count("RUNNINGS", ".status.running"),
                        age(),
                        wide(text("QUEUE", ".spec.queue")),
                        text("REASON", ".status.state.reason"),
                        text("MESSAGE", ".status.state.message")));
            }
            case "PodGroup" -> {
                describe(
                        root,
                        "A gang: pods that start together. A pod joins it by the annotation " + Keys.GROUP_NAME + ".");
                // With a status subresource, the status that Volcano's clients write would be dropped.
                version.setSubresources(null);
                String waiting = ".status.conditions[?(@.type==\"Unschedulable\")]";
                version.setAdditionalPrinterColumns(List.of(
                        text("STATUS", ".status.phase"),
                        count("minMember", ".spec.minMember"),
                        count("RUNNINGS", ".status.running"),
                        age(),
                        wide(text("QUEUE", ".spec.queue")),
                        text("REASON", waiting + ".reason"),
                        wide(text("MESSAGE", waiting + ".message"))));
            }
            case "Queue" -> {
                describe(root, "A share of the cluster. Every vcjob and PodGroup belongs to one queue.");
                version.setAdditionalPrinterColumns(List.of(
                        text("PARENT", ".spec.parent"),
                        text("STATE", ".status.state"),
                        count("WEIGHT", ".spec.weight"),
                        text("PODS", ".status.allocated.pods"),
                        text("CPU", ".status.allocated.cpu"),
                        text("MEMORY", ".status.allocated.memory"),
                        text("GPUS", ".status.allocated." + Keys.ANY_GPU.replace(".", "\\.")),
                        age()));
            }
            case "Command" -> {
                root.getProperties().keySet().removeAll(Set.of("spec", "status"));
                describe(
                        root,
                        "A request to act once on a vcjob or a Queue. The controller carries it out, and then deletes"
                                + " it.");
                requireNonNull(root.getProperties().get("target"))
                        .setRequired(List.of("apiVersion", "kind", "name", "uid"));
            }
            case "CronJob" -> {
                describe(root, "Creates a vcjob on a schedule.");
                version.setAdditionalPrinterColumns(List.of(
                        text("SCHEDULE", ".spec.schedule"),
                        text("TIMEZONE", ".spec.timeZone"),
                        column("SUSPEND", "boolean", ".spec.suspend"),
                        column("LAST SCHEDULE", "date", ".status.lastScheduleTime"),
                        age()));
            }
            case "JobFlow" -> {
                describe(
                        root,
                        "A workflow of steps. Each step runs a vcjob once the steps that it depends on have"
                                + " completed.");
                version.setAdditionalPrinterColumns(List.of(
                        text("Status", ".status.state.phase"), column("Age", "date", ".metadata.creationTimestamp")));
            }
            case "JobTemplate" -> describe(root, "The spec of a vcjob, for a step of a JobFlow to run.");
            case "HyperNode" -> {
                describe(root, "A part of the network, such as the nodes under one switch. HyperNodes form a tree.");
                version.setAdditionalPrinterColumns(List.of(
                        text("Tier", ".spec.tier"),
                        text("TierName", ".spec.tierName"),
                        count("NodeCount", ".status.nodeCount"),
                        column("Age", "date", ".metadata.creationTimestamp")));
            }
            case "NodeReservation" -> {
                describe(
                        root,
                        "Sets nodes aside for a time: for maintenance, or for some queues. Other jobs start on"
                                + " them only if they will end before that.");
                root.setRequired(List.of("spec"));
                version.setAdditionalPrinterColumns(List.of(
                        text("PHASE", ".status.phase"),
                        text("START", ".spec.start"),
                        text("END", ".status.end"),
                        text("QUEUES", ".spec.queues"),
                        count("NODES", ".status.nodes"),
                        count("REMAINING-PODS", ".status.remainingPods"),
                        age(),
                        text("MESSAGE", ".status.message")));
            }
            case "QueuePolicy" -> {
                root.getProperties().remove("status");
                version.setSubresources(null);
                describe(
                        root,
                        "Who may use the queue of the same name, and within what limits. It also applies to the"
                                + " queues below that one.");
                root.setRequired(List.of("spec"));
                version.setAdditionalPrinterColumns(List.of(
                        text("NAMESPACES", ".spec.namespaceSelector"),
                        text("CLASSES", ".spec.priorityClasses"),
                        count("JOBS-PER-USER", ".spec.perUser.maxRunningJobs"),
                        wide(text("CAPABILITY-PER-USER", ".spec.perUser.capability")),
                        wide(text("DEFAULT-TIME", ".spec.runTime.default")),
                        text("MAX-TIME", ".spec.runTime.max"),
                        wide(text("PROTECTED", ".spec.runTime.protected")),
                        age()));
            }
            case "UsageRecord" -> {
                root.getProperties().remove("status");
                version.setSubresources(null);
                describe(
                        root,
                        "A part of what queues and users have used: one day's totals, or the decayed figures. The"
                                + " scheduler writes it, and kubectl merapi usage adds the parts up.");
                requireNonNull(root.getProperties().get("spec")).setDescription("The use, which Merapi writes.");
                version.setAdditionalPrinterColumns(List.of(text("THROUGH", ".spec.through"), age()));
            }
            case "GpuKind" -> {
                describe(
                        root,
                        "One model of GPU. The scheduler chooses among GpuKinds for a task that asks for "
                                + Keys.ANY_GPU + ".");
                root.setRequired(List.of("spec"));
                requireNonNull(requireNonNull(root.getProperties().get("spec"))
                                .getProperties()
                                .get("resourceName"))
                        .setXKubernetesValidations(List.of(new ValidationRule()
                                .edit()
                                .withRule("!self.contains('merapi.io/')")
                                .withMessage("must be a resource that nodes offer")
                                .build()));
                // Its name goes into a label, a resource name and the keys of annotations, where a dot would end it.
                var name = new JSONSchemaProps()
                        .edit()
                        .withType("string")
                        .withMaxLength(63L)
                        .withPattern("^[^.]+$")
                        .build();
                requireNonNull(root.getProperties().get("metadata")).setProperties(Map.of("name", name));
                version.setAdditionalPrinterColumns(List.of(
                        text("RESOURCE", ".spec.resourceName"),
                        text("MEMORY", ".status.memory"),
                        count("SHARED-BY", ".status.sharedBy"),
                        column("UNIFIED", "boolean", ".spec.unifiedMemory"),
                        count("NODES", ".status.nodes"),
                        count("GPUS", ".status.gpus"),
                        age()));
            }
            default -> throw new IllegalArgumentException("no description or columns for kind " + kind);
        }
        addFormats("", root);
        dropRepeatedRules(root);
        return crd;
    }

    private static void describe(JSONSchemaProps root, String description) {
        root.setDescription(description);
        Map<String, JSONSchemaProps> fields = root.getProperties();
        Optional.ofNullable(fields.get("spec"))
                .ifPresent(spec -> spec.setDescription("The desired state, which you write."));
        Optional.ofNullable(fields.get("status"))
                .ifPresent(status -> status.setDescription("The observed state, which Merapi writes."));
        // In a fixed order, so that generating twice gives the same file.
        for (String name : List.of("apiVersion", "kind", "metadata")) {
            var field = new JSONSchemaProps();
            field.setType(name.equals("metadata") ? "object" : "string");
            fields.put(name, field);
        }
    }

    /**
     * The formats that Volcano's CRDs declare. The API server checks times and quantities by them, but not an integer's
     * range.
     */
    private static void addFormats(String name, JSONSchemaProps schema) {
        if ("integer".equals(schema.getType()) && !UNSIZED_FIELDS.contains(name)) {
            schema.setFormat(LONG_FIELDS.contains(name) ? "int64" : "int32");
        } else if (TIME_FIELDS.contains(name)) {
            schema.setFormat("date-time");
        } else if (Boolean.TRUE.equals(schema.getXKubernetesIntOrString())) {
            schema.setPattern(QUANTITY);
        } else if (name.equals("labelMatch")) {
            requireNonNull(schema.getProperties().get("matchExpressions"))
                    .getItems()
                    .getSchema()
                    .setRequired(List.of("key", "operator"));
        }
        schema.getProperties().forEach(CrdGeneration::addFormats);
        if (schema.getItems() != null) {
            addFormats(name, schema.getItems().getSchema());
        }
        if (schema.getAdditionalProperties() != null) {
            addFormats(name, schema.getAdditionalProperties().getSchema());
        }
    }

    /**
     * The generator finds a rule of a record's component on both its field and its accessor. Server-side apply, which
     * Helm 4 uses, refuses a CRD that has a rule twice.
     */
    private static void dropRepeatedRules(JSONSchemaProps schema) {
        schema.setXKubernetesValidations(
                schema.getXKubernetesValidations().stream().distinct().toList());
        schema.getProperties().values().forEach(CrdGeneration::dropRepeatedRules);
        if (schema.getItems() != null) {
            dropRepeatedRules(schema.getItems().getSchema());
        }
    }

    private static CustomResourceColumnDefinition text(String name, String path) {
        return column(name, "string", path);
    }

    private static CustomResourceColumnDefinition count(String name, String path) {
        return column(name, "integer", path);
    }

    private static CustomResourceColumnDefinition age() {
        return column("AGE", "date", ".metadata.creationTimestamp");
    }

    private static CustomResourceColumnDefinition wide(CustomResourceColumnDefinition column) {
        return column.edit().withPriority(1).build();
    }

    private static CustomResourceColumnDefinition column(String name, String type, String path) {
        return new CustomResourceColumnDefinition()
                .edit()
                .withName(name)
                .withType(type)
                .withJsonPath(path)
                .build();
    }
}
