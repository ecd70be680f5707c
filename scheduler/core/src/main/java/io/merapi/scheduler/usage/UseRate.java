package io.merapi.scheduler.usage;

import io.merapi.scheduler.resources.ResourceVector;

/**
 * What some pods use at one time.
 *
 * @param cpuWithoutGpus the millicores of {@code request} that are on nodes without GPUs
 */
public record UseRate(ResourceVector request, long cpuWithoutGpus) {
    static final UseRate NONE = new UseRate(ResourceVector.NONE, 0);

    long get(int resource) {
        return resource == DecayedUse.CPU_WITHOUT_GPUS ? cpuWithoutGpus : request.get(resource);
    }

    UseRate plus(UseRate other, int sign) {
        return new UseRate(
                request.plus(other.request, sign), ResourceVector.sum(cpuWithoutGpus, sign * other.cpuWithoutGpus));
    }
}
