package io.merapi.controller.core.job.desired;

import io.merapi.api.WireValues;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobVolume;
import io.merapi.controller.core.job.lifecycle.JobStateMachine;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.plugins.JobVolumesPlugin;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What must exist before a job's group and pods do: its plugins' objects and its claims. */
public record DependentResources(JobSnapshot view) {
    private List<DependentResource> desired() {
        return view.resolved().plugins().dependents();
    }

    private Optional<DependentResourceFacts> owned(DependentResource dependent) {
        return Optional.ofNullable(view.dependents().get(dependent.key()))
                .filter(fact -> fact.job().uid().equals(view.ref().uid()));
    }

    /** A claim is used whoever made it, as a job may name an earlier one's. */
    private boolean exists(DependentResource dependent) {
        return dependent.kind() == DependentResource.Kind.CLAIM
                ? hasClaim(dependent.name())
                : owned(dependent).isPresent();
    }

    private boolean hasClaim(String name) {
        return view.cluster().claims().contains(view.ref().namespace() + "/" + name);
    }

    private Stream<String> missingNamedClaims() {
        return view.resolved().spec().volumes().stream()
                .filter(volume -> volume.volumeClaim() == null)
                .map(volume -> WireValues.textOr(volume.volumeClaimName(), ""))
                .filter(name -> !hasClaim(name));
    }

    /** New pods must not start with the host lists of an earlier size. */
    public boolean isReady() {
        return updates().isEmpty()
                && desired().stream().allMatch(this::exists)
                && missingNamedClaims().findAny().isEmpty();
    }

    /** An earlier job's object of the same name is about to go, and is waited for. */
    public List<JobAction> creations() {
        return desired().stream()
                .filter(dependent -> !exists(dependent) && !view.dependents().containsKey(dependent.key()))
                .<JobAction>map(dependent -> new JobAction.CreateDependent(view.job(), dependent))
                .toList();
    }

    public List<JobAction> updates() {
        return desired().stream()
                .flatMap(dependent -> owned(dependent)
                        .filter(fact -> !fact.digest().equals(dependent.digest()))
                        .<JobAction>map(fact -> new JobAction.UpdateDependent(fact, dependent))
                        .stream())
                .toList();
    }

    public List<JobAction> deletions() {
        return view.dependents().values().stream()
                .filter(fact -> fact.job().uid().equals(view.ref().uid()) && !fact.terminating())
                .<JobAction>map(JobAction.DeleteDependent::new)
                .toList();
    }

    /** Users look in the spec for the claim that was made. */
    public Optional<JobAction> claimNamesUpdate() {
        List<JobVolume> volumes = view.resolved().spec().volumes();
        var names = new TreeMap<Integer, String>();
        for (int position = 0; position < volumes.size(); position++) {
            String name = JobVolumesPlugin.claimName(view.ref(), volumes, position);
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
        if (!exists(dependent) && view.dependents().containsKey(dependent.key())) {
            return Optional.of(StatusReason.of(
                    "WaitingForOldObjects", dependent.key() + " of an earlier job of the same name has not gone yet"));
        }
        boolean claim = dependent.kind() == DependentResource.Kind.CLAIM;
        return view.expectations()
                .failureMessage(dependent.key())
                .map(message -> new StatusReason(
                        claim ? "ClaimRefused" : "PluginObjectRefused",
                        "cannot write " + dependent.key() + ": " + message,
                        claim ? "PVCError" : "PluginError"));
    }

    /** A template's claim holds nothing back, since an earlier task may be about to make it. */
    public Optional<StatusReason> missingClaimOf(ResolvedJobSpec.ResolvedTask task) {
        return task.claims().stream()
                .filter(name -> !hasClaim(name))
                .findFirst()
                .map(DependentResources::claimNotFound);
    }

    private static StatusReason claimNotFound(String name) {
        return new StatusReason("ClaimNotFound", "PersistentVolumeClaim \"" + name + "\" does not exist", "PVCError");
    }

    /** Volcano's entries, which tell it what exists if it takes the job over. */
    public void writeTo(Map<String, String> controlledResources, JobPhase phase) {
        List<String> plugins = view.resolved().plugins().namesForStatus();
        if (!JobStateMachine.active(phase)) {
            plugins.forEach(plugin -> controlledResources.remove("plugin-" + plugin));
        } else if (!view.resolved().plugins().isEmpty() && isReady()) {
            plugins.forEach(plugin -> controlledResources.put("plugin-" + plugin, plugin));
            List<JobVolume> volumes = view.resolved().spec().volumes();
            IntStream.range(0, volumes.size())
                    .mapToObj(position -> JobVolumesPlugin.claimName(view.ref(), volumes, position))
                    .forEach(claim -> controlledResources.put("volume-pvc-" + claim, claim));
        }
    }
}
