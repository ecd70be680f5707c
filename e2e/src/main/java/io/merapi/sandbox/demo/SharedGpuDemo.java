package io.merapi.sandbox.demo;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.batch.JobPhase;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The steps of the demo in which Deployments share the large GPU, and give way to training. */
record SharedGpuDemo(DemoKubectl kubectl) {
    private static final String COLUMNS = "custom-columns=POD:.metadata.name,STATUS:.status.phase,NODE:.spec.nodeName,"
            + "IMAGE:.spec.containers[0].image,"
            + "GPU-BYTES:.spec.containers[0].env[?(@.name==\"" + Keys.GPU_MEMORY_VARIABLE + "\")].value";
    private static final String APP = "app";
    private static final Map<String, Long> DEPLOYMENTS = Map.of("chat", 24L, "summarizer", 20L, "notebook", 20L);

    void run() {
        deploymentsShareTheGpu();
        String chat = uidOfChat();
        trainingTakesItsShare(chat);
        theDeploymentsReturn(chat);
    }

    private void deploymentsShareTheGpu() {
        kubectl.printHeading("7. Two models and a notebook share the 64Gi GPU, as Deployments");
        kubectl.deleteAllJobs();
        kubectl.show("create", "-f", "examples/homelab/deployments").orThrow();
        kubectl.verifyAndPrint(
                "They asked for 24Gi, 20Gi and 20Gi of any GPU. All three run on khelben, and each is told its budget.",
                () -> gibibytesOnKhelben().equals(DEPLOYMENTS));
        showPods();
        kubectl.verifyAndPrint(
                "The queues count parts of a GPU: 24Gi of 64Gi is 375m.",
                () -> kubectl.milliGpusOf("inference") == 375);
        kubectl.show("get", "queue", "inference", "batch-jobs").orThrow();
    }

    private void trainingTakesItsShare(String chat) {
        kubectl.printHeading("8. Training needs 28Gi, and the queues say who gives way");
        kubectl.submit("finetune").orThrow();
        kubectl.verifyAndPrint(
                "The summarizer and the notebook wait, because batch-jobs had borrowed beyond its share."
                        + " Chat runs on, because nothing is taken from inference.",
                () -> gibibytesOnKhelben().equals(Map.of("chat", 24L, "finetune", 28L))
                        && waiting().equals(Set.of("summarizer", "notebook"))
                        && uidOfChat().equals(chat));
        showPods();
        kubectl.show(
                        "get",
                        "events",
                        "--field-selector",
                        "reason=Evict,involvedObject.kind=Pod",
                        "-o",
                        "custom-columns=POD:.involvedObject.name,MESSAGE:.message")
                .orThrow();
    }

    private void theDeploymentsReturn(String chat) {
        kubectl.printHeading("9. Training ends, and they come back");
        kubectl.finish("finetune");
        kubectl.verifyAndPrint(
                "All three share the GPU again, and chat was never restarted.",
                () -> kubectl.isInPhase("finetune", JobPhase.COMPLETED)
                        && gibibytesOnKhelben().equals(DEPLOYMENTS)
                        && uidOfChat().equals(chat));
        showPods();
    }

    private void showPods() {
        kubectl.show("get", "pods", "-o", COLUMNS).orThrow();
    }

    /** The budget of each workload that runs there. */
    private Map<String, Long> gibibytesOnKhelben() {
        return kubectl.runningPods().stream()
                .filter(pod -> "khelben".equals(pod.getSpec().getNodeName()))
                .collect(Collectors.groupingBy(
                        SharedGpuDemo::workloadOf, Collectors.summingLong(pod -> budgetOf(pod) >> 30)));
    }

    private Set<String> waiting() {
        return kubectl.pods().stream()
                .filter(pod -> pod.getSpec().getNodeName() == null)
                .map(SharedGpuDemo::workloadOf)
                .collect(Collectors.toSet());
    }

    private String uidOfChat() {
        return kubectl.runningPods().stream()
                .filter(pod -> workloadOf(pod).equals("chat"))
                .map(pod -> pod.getMetadata().getUid())
                .collect(Collectors.joining(" "));
    }

    private static String workloadOf(Pod pod) {
        Map<String, String> labels = pod.getMetadata().getLabels();
        return labels.getOrDefault(APP, labels.getOrDefault(Keys.JOB_NAME, ""));
    }

    private static long budgetOf(Pod pod) {
        return pod.getSpec().getContainers().getFirst().getEnv().stream()
                .filter(variable -> variable.getName().equals(Keys.GPU_MEMORY_VARIABLE))
                .mapToLong(variable -> Long.parseLong(variable.getValue()))
                .sum();
    }
}
