/** GPUs of any vendor: the GpuKind resource, a task's GPU request, and the scheduler's choice of kinds. */
@NullMarked
package io.merapi.api.gpu;

import org.jspecify.annotations.NullMarked;
