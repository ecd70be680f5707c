/** Parses the Queues and GpuKinds that the Helm chart declares, and decides which to apply. */
@NullMarked
package io.merapi.controller.core.bootstrap;

import org.jspecify.annotations.NullMarked;
