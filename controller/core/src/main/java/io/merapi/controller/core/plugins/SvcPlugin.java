package io.merapi.controller.core.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.batch.PluginFlags;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Gives each pod a name in DNS, tells it the names of all the others, and shuts out other pods. */
record SvcPlugin(Hosts hosts, PluginFlags flags) implements Plugin {
    private static final String MOUNT_PATH = "/etc/volcano";

    @Override
    public void shape(PodDraft pod) {
        Hosts.Host host = hosts.host(pod.task(), pod.index());
        pod.spec().put("hostname", host.name()).put("subdomain", host.subdomain());
        pod.addVolume(configMap(), "configMap").put("name", configMap());
        for (ContainerDraft container : pod.allContainers()) {
            for (String task : hosts.tasks()) {
                container.setFromConfigMap(variable(task, "HOSTS"), configMap());
                container.setFromConfigMap(variable(task, "NUM"), configMap());
            }
            container.mount(configMap(), MOUNT_PATH);
        }
    }

    @Override
    public List<Companion> companions() {
        ObjectNode service = Json.object()
                .put("clusterIP", "None")
                .put("publishNotReadyAddresses", flags.isOn("publish-not-ready-addresses"));
        var companions = new ArrayList<>(List.of(
                Companion.withData(Companion.Kind.CONFIG_MAP, configMap(), Map.of(), hostFiles()),
                Companion.withSpec(Companion.Kind.SERVICE, hosts.job(), service.set("selector", hosts.selector()))));
        if (!flags.isOn("disable-network-policy")) {
            ObjectNode pods = Json.object().set("matchLabels", hosts.selector());
            ObjectNode policy = Json.object().set("podSelector", pods);
            policy.putArray("policyTypes").add("Ingress");
            policy.putArray("ingress").addObject().putArray("from").addObject().set("podSelector", pods);
            companions.add(Companion.withSpec(Companion.Kind.NETWORK_POLICY, hosts.job(), policy));
        }
        return companions;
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
