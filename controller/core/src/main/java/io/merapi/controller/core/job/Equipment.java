package io.merapi.controller.core.job;

import io.merapi.api.Wire;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobVolume;
import io.merapi.controller.core.plugins.Companion;
import io.merapi.controller.core.plugins.CompanionFact;
import io.merapi.controller.core.plugins.Volumes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What must exist before a job's group and pods do: its plugins' objects and its claims. */
record Equipment(JobView view) {
    private List<Companion> wanted() {
        return view.blueprint().plugins().companions();
    }

    private Optional<CompanionFact> own(Companion companion) {
        return Optional.ofNullable(view.companions().get(companion.key()))
                .filter(fact -> fact.job().uid().equals(view.ref().uid()));
    }

    /** A claim is used whoever made it, as a job may name an earlier one's. */
    private boolean exists(Companion companion) {
        return companion.kind() == Companion.Kind.CLAIM
                ? hasClaim(companion.name())
                : own(companion).isPresent();
    }

    private boolean hasClaim(String name) {
        return view.surroundings().claims().contains(view.ref().namespace() + "/" + name);
    }

    private Stream<String> missingNamedClaims() {
        return view.blueprint().spec().volumes().stream()
                .filter(volume -> volume.volumeClaim() == null)
                .map(volume -> Wire.text(volume.volumeClaimName(), ""))
                .filter(name -> !hasClaim(name));
    }

    /** New pods must not start with the host lists of an earlier size. */
    boolean isReady() {
        return updates().isEmpty()
                && wanted().stream().allMatch(this::exists)
                && missingNamedClaims().findAny().isEmpty();
    }

    /** An earlier job's object of the same name is about to go, and is waited for. */
    List<JobAction> creations() {
        return wanted().stream()
                .filter(companion -> !exists(companion) && !view.companions().containsKey(companion.key()))
                .<JobAction>map(companion -> new JobAction.CreateCompanion(view.job(), companion))
                .toList();
    }

    List<JobAction> updates() {
        return wanted().stream()
                .flatMap(companion -> own(companion)
                        .filter(fact -> !fact.digest().equals(companion.digest()))
                        .<JobAction>map(fact -> new JobAction.UpdateCompanion(fact, companion))
                        .stream())
                .toList();
    }

    List<JobAction> deletions() {
        return view.companions().values().stream()
                .filter(fact -> fact.job().uid().equals(view.ref().uid()) && !fact.terminating())
                .<JobAction>map(JobAction.DeleteCompanion::new)
                .toList();
    }

    /** Users look in the spec for the claim that was made. */
    Optional<JobAction> naming() {
        List<JobVolume> volumes = view.blueprint().spec().volumes();
        var names = new TreeMap<Integer, String>();
        for (int position = 0; position < volumes.size(); position++) {
            String name = Volumes.claimName(view.ref(), volumes, position);
            if (!name.equals(volumes.get(position).volumeClaimName()) && hasClaim(name)) {
                names.put(position, name);
            }
        }
        return names.isEmpty() ? Optional.empty() : Optional.of(new JobAction.NameClaims(names));
    }

    Optional<Cause> trouble() {
        return missingNamedClaims()
                .findFirst()
                .map(Equipment::claimNotFound)
                .or(() -> wanted().stream()
                        .flatMap(companion -> trouble(companion).stream())
                        .findFirst());
    }

    private Optional<Cause> trouble(Companion companion) {
        if (!exists(companion) && view.companions().containsKey(companion.key())) {
            return Optional.of(Cause.of(
                    "WaitingForOldObjects", companion.key() + " of an earlier job of the same name has not gone yet"));
        }
        boolean claim = companion.kind() == Companion.Kind.CLAIM;
        return view.attempts()
                .trouble(companion.key())
                .map(words -> new Cause(
                        claim ? "ClaimRefused" : "PluginObjectRefused",
                        "cannot write " + companion.key() + ": " + words,
                        claim ? "PVCError" : "PluginError"));
    }

    /** A template's claim holds nothing back, since an earlier task may be about to make it. */
    Optional<Cause> missingClaimOf(Blueprint.TaskPlan task) {
        return task.claims().stream()
                .filter(name -> !hasClaim(name))
                .findFirst()
                .map(Equipment::claimNotFound);
    }

    private static Cause claimNotFound(String name) {
        return new Cause("ClaimNotFound", "PersistentVolumeClaim \"" + name + "\" does not exist", "PVCError");
    }

    /** Volcano's entries, which tell it what exists if it takes the job over. */
    void record(Map<String, String> record, JobPhase phase) {
        List<String> plugins = view.blueprint().plugins().listed();
        if (!Lifecycle.active(phase)) {
            plugins.forEach(plugin -> record.remove("plugin-" + plugin));
        } else if (!view.blueprint().plugins().isEmpty() && isReady()) {
            plugins.forEach(plugin -> record.put("plugin-" + plugin, plugin));
            List<JobVolume> volumes = view.blueprint().spec().volumes();
            IntStream.range(0, volumes.size())
                    .mapToObj(position -> Volumes.claimName(view.ref(), volumes, position))
                    .forEach(claim -> record.put("volume-pvc-" + claim, claim));
        }
    }
}
