/** Applies the Queues and GpuKinds that the Helm chart declares in the controller's ConfigMap. */
@NullMarked
package io.merapi.controller.wiring.bootstrap;

import org.jspecify.annotations.NullMarked;
