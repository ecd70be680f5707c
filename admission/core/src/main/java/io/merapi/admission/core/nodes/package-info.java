/** Validation that depends on the cluster's nodes and GpuKinds: GPU requests, and whether a gang could ever fit. */
@NullMarked
package io.merapi.admission.core.nodes;

import org.jspecify.annotations.NullMarked;
