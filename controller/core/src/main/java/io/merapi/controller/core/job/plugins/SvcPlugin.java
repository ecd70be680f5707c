package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.batch.PluginFlags;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Gives each pod a DNS name through a headless Service, lists those names in a ConfigMap, and blocks traffic from other
 * pods with a NetworkPolicy.
 */
record SvcPlugin(PodHostnames hosts, PluginFlags flags) implements ConfiguredJobPlugin {
    private static final String MOUNT_PATH = "/etc/volcano";

    @Override
    public void editPod(PodEditor pod) {
        PodHostnames.PodHostname host = hosts.host(pod.task(), pod.index());
        pod.spec().put("hostname", host.name()).put("subdomain", host.subdomain());
        pod.addVolume(configMap(), "configMap").put("name", configMap());
        for (ContainerEditor container : pod.allContainers()) {
            for (String task : hosts.tasks()) {
                container.setEnvFromConfigMap(variable(task, "HOSTS"), configMap());
                container.setEnvFromConfigMap(variable(task, "NUM"), configMap());
            }
            container.mount(configMap(), MOUNT_PATH);
        }
    }

    @Override
    public List<DependentResource> dependents() {
        ObjectNode service = Json.object()
                .put("clusterIP", "None")
                .put("publishNotReadyAddresses", flags.isOn("publish-not-ready-addresses"));
        var dependents = new ArrayList<>(List.of(
                DependentResource.withData(DependentResource.Kind.CONFIG_MAP, configMap(), Map.of(), hostFiles()),
                DependentResource.withSpec(
                        DependentResource.Kind.SERVICE, hosts.job(), service.set("selector", hosts.selector()))));
        if (!flags.isOn("disable-network-policy")) {
            ObjectNode pods = Json.object().set("matchLabels", hosts.selector());
            ObjectNode policy = Json.object().set("podSelector", pods);
            policy.putArray("policyTypes").add("Ingress");
            policy.putArray("ingress").addObject().putArray("from").addObject().set("podSelector", pods);
            dependents.add(DependentResource.withSpec(DependentResource.Kind.NETWORK_POLICY, hosts.job(), policy));
        }
        return dependents;
    }

    private Map<String, String> hostFiles() {
        var data = new LinkedHashMap<String, String>();
        for (String task : hosts.tasks()) {
            List<String> addresses = hosts.addresses(task);
            data.put(task.replace('-', '_') + ".host", String.join("\n", addresses));
            data.put(variable(task, "HOSTS"), String.join(",", addresses));
            data.put(variable(task, "NUM"), Integer.toString(addresses.size()));
        }
        return data;
    }

    private String configMap() {
        return hosts.job() + "-svc";
    }

    private static String variable(String task, String ending) {
        return "VC_" + task.replace('-', '_').toUpperCase(Locale.ROOT) + "_" + ending;
    }
}
