package io.merapi.api.vgpu;

/** The annotations of Volcano's vGPU contract, and their fixed values. */
public final class VgpuKeys {
    /** Node annotation that the device plugin writes: the node's cards. */
    public static final String REGISTER = "volcano.sh/node-vgpu-register";

    /** Node annotation: when a scheduler locked the node. The device plugin removes it. */
    public static final String NODE_LOCK = "hamivgpu";

    /** Node annotation: the value of the last {@link #NODE_LOCK} that Merapi wrote. */
    public static final String OWN_NODE_LOCK = "merapi.io/vgpu-node-lock";

    // The pod annotations by which a user chooses cards.
    public static final String USE_TYPES = "nvidia.com/use-gputype";
    public static final String AVOID_TYPES = "nvidia.com/nouse-gputype";
    public static final String USE_UUIDS = "volcano.sh/vgpu-use-gpuuuid";
    public static final String AVOID_UUIDS = "volcano.sh/vgpu-nouse-gpuuuid";
    public static final String MODE = "volcano.sh/vgpu-mode";
    public static final String POD_GROUP_POLICY = "volcano.sh/vgpu-podgroup-policy";

    /** Pod annotation that the scheduler writes: the node whose device plugin is to read the pod. */
    public static final String NODE = "volcano.sh/vgpu-node";

    /** Pod annotation that the scheduler writes: the pod's cards, as a {@link VgpuLedger}. */
    public static final String LEDGER = "volcano.sh/vgpu-ids-new";

    /** Pod annotation: the part of the {@link #LEDGER} that the device plugin has yet to hand out. */
    public static final String TO_ALLOCATE = "volcano.sh/devices-to-allocate";

    /** Pod annotation, in Unix seconds. Of several pods that wait for cards, the device plugin takes the earliest. */
    public static final String ASSIGNED_TIME = "volcano.sh/vgpu-time";

    public static final String BIND_TIME = "volcano.sh/bind-time";

    /** Pod annotation: {@link #ALLOCATING} from the bind, until the device plugin sets another phase. */
    public static final String BIND_PHASE = "volcano.sh/bind-phase";

    public static final String ALLOCATING = "allocating";
    public static final String SUCCESS = "success";
    public static final String FAILED = "failed";

    /** The mode in which a library in the container enforces the limits of memory and compute. */
    public static final String HAMI_CORE_MODE = "hami-core";

    /** The mode in which the device plugin partitions a card for each pod. */
    public static final String MIG_MODE = "mig";

    /** The vendor that a card's type must contain, and the type of every card in a ledger. */
    static final String NVIDIA = "NVIDIA";

    private VgpuKeys() {}
}
