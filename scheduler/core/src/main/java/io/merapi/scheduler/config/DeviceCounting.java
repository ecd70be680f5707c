package io.merapi.scheduler.config;

/**
 * What queues count of the devices of Dynamic Resource Allocation. Devices that are GPUs count as GPUs in any case.
 *
 * @param byClass whether they count as {@code deviceclass/CLASS}
 * @param byCapacity whether their capacities count as {@code DIMENSION.deviceclass/CLASS}
 */
public record DeviceCounting(boolean byClass, boolean byCapacity) {
    public static final DeviceCounting ALL = new DeviceCounting(true, true);
}
