/** Simulated nodes, and the stand-in for their kubelets. No container ever runs. */
@NullMarked
package io.merapi.sandbox.kubelet;

import org.jspecify.annotations.NullMarked;
