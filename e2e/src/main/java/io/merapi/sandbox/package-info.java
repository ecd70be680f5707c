/** A real Kubernetes control plane and the three services, as plain processes on loopback. */
@NullMarked
package io.merapi.sandbox;

import org.jspecify.annotations.NullMarked;
