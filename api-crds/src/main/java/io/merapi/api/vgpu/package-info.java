/** Volcano's vGPU contract: what its device plugin, the pods and the scheduler tell each other through annotations. */
@NullMarked
package io.merapi.api.vgpu;

import org.jspecify.annotations.NullMarked;
