package io.merapi.controller.core.job.desired;

import io.merapi.api.WireValues;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobVolume;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.plugins.JobVolumesPlugin;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobPhases;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares the Services, ConfigMaps, Secrets, NetworkPolicies and PersistentVolumeClaims that a job needs with those
 * that exist. They must exist before its PodGroup and pods are created.
 */
public record DependentResources(JobSnapshot snapshot) {
    private List<DependentResource> desired() {
        return snapshot.resolved().plugins().dependents();
    }

    private Optional<DependentResourceFacts> owned(DependentResource dependent) {
        return Optional.ofNullable(snapshot.dependents().get(dependent.key()))
                .filter(existing -> existing.job().uid().equals(snapshot.ref().uid()));
    }

    /** A claim counts whoever owns it, because a job may reuse the claim of an earlier job. */
    private boolean exists(DependentResource dependent) {
        return dependent.kind() == DependentResource.Kind.CLAIM
                ? hasClaim(dependent.name())
                : owned(dependent).isPresent();
    }

    private boolean hasClaim(String name) {
        return snapshot.cluster().claims().contains(snapshot.ref().namespace() + "/" + name);
    }

    private Stream<String> missingNamedClaims() {
        return snapshot.resolved().spec().volumes().stream()
                .filter(volume -> volume.volumeClaim() == null)
                .map(volume -> WireValues.textOr(volume.volumeClaimName(), ""))
                .filter(name -> !hasClaim(name));
    }

    /**
     * Also requires that no update is due, so that new pods do not start with the host lists from before a scaling.
     */
    public boolean isReady() {
        return updates().isEmpty()
                && desired().stream().allMatch(this::exists)
                && missingNamedClaims().findAny().isEmpty();
    }

    /**
     * Skips an object that an earlier job of the same name still owns. The garbage collector is about to delete that
     * one.
     */
    public List<JobAction> creations() {
        return desired().stream()
                .filter(dependent ->
                        !exists(dependent) && !snapshot.dependents().containsKey(dependent.key()))
                .<JobAction>map(dependent -> new JobAction.CreateDependent(snapshot.job(), dependent))
                .toList();
    }

    public List<JobAction> updates() {
        return desired().stream()
                .flatMap(dependent -> owned(dependent)
                        .filter(existing -> !existing.digest().equals(dependent.digest()))
                        .<JobAction>map(existing -> new JobAction.UpdateDependent(existing, dependent))
                        .stream())
                .toList();
    }

    public List<JobAction> deletions() {
        return snapshot.dependents().values().stream()
                .filter(existing -> existing.job().uid().equals(snapshot.ref().uid()) && !existing.terminating())
                .<JobAction>map(JobAction.DeleteDependent::new)
                .toList();
    }

    /** Writes the generated claim names into spec.volumes, where users of Volcano look for them. */
    public Optional<JobAction> claimNamesUpdate() {
        List<JobVolume> volumes = snapshot.resolved().spec().volumes();
        var names = new TreeMap<Integer, String>();
        for (int position = 0; position < volumes.size(); position++) {
            String name = JobVolumesPlugin.claimName(snapshot.ref(), volumes, position);
            if (!name.equals(volumes.get(position).volumeClaimName()) && hasClaim(name)) {
                names.put(position, name);
            }
        }
        return names.isEmpty() ? Optional.empty() : Optional.of(new JobAction.WriteClaimNames(names));
    }

    public Optional<StatusReason> problem() {
        return missingNamedClaims()
                .findFirst()
                .map(DependentResources::claimNotFound)
                .or(() -> desired().stream()
                        .flatMap(dependent -> problem(dependent).stream())
                        .findFirst());
    }

    private Optional<StatusReason> problem(DependentResource dependent) {
        if (!exists(dependent) && snapshot.dependents().containsKey(dependent.key())) {
            return Optional.of(StatusReason.of(
                    "WaitingForOldObjects", dependent.key() + " of an earlier job of the same name has not gone yet"));
        }
        boolean claim = dependent.kind() == DependentResource.Kind.CLAIM;
        return snapshot.expectations()
                .failureMessage(dependent.key())
                .map(message -> new StatusReason(
                        claim ? "ClaimRefused" : "PluginObjectRefused",
                        "cannot write " + dependent.key() + ": " + message,
                        claim ? "PVCError" : "PluginError"));
    }

    /**
     * Only reports the claim. A missing claim in a pod template does not delay any pod's creation, since an earlier
     * task may be about to create it.
     */
    public Optional<StatusReason> missingClaimOf(ResolvedJobSpec.ResolvedTask task) {
        return task.claims().stream()
                .filter(name -> !hasClaim(name))
                .findFirst()
                .map(DependentResources::claimNotFound);
    }

    private static StatusReason claimNotFound(String name) {
        return new StatusReason("ClaimNotFound", "PersistentVolumeClaim \"" + name + "\" does not exist", "PVCError");
    }

    /** Writes the entries by which Volcano's own controller knows what exists, in case it takes the job over. */
    public void writeTo(Map<String, String> controlledResources, JobPhase phase) {
        List<String> plugins = snapshot.resolved().plugins().namesForStatus();
        if (!JobPhases.isActive(phase)) {
            plugins.forEach(plugin -> controlledResources.remove("plugin-" + plugin));
        } else if (!snapshot.resolved().plugins().isEmpty() && isReady()) {
            plugins.forEach(plugin -> controlledResources.put("plugin-" + plugin, plugin));
            List<JobVolume> volumes = snapshot.resolved().spec().volumes();
            IntStream.range(0, volumes.size())
                    .mapToObj(position -> JobVolumesPlugin.claimName(snapshot.ref(), volumes, position))
                    .forEach(claim -> controlledResources.put("volume-pvc-" + claim, claim));
        }
    }
}
