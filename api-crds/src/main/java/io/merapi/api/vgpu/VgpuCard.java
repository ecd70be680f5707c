package io.merapi.api.vgpu;

/**
 * One physical GPU, as the device plugin registers it.
 *
 * @param slots how many containers may share it
 * @param memory in units of {@link VgpuResources#memoryFactor} MiB
 * @param type the vendor and the model, such as "NVIDIA-NVIDIA A10"
 */
public record VgpuCard(String uuid, int slots, int memory, String type, boolean healthy) {
    /** A card's compute is counted in percent. */
    public static final int CORES = 100;

    /** Whether new pods may go on it. */
    public boolean isUsable() {
        return healthy && slots > 0 && memory > 0 && type.contains(VgpuKeys.NVIDIA);
    }
}
