/**
 * Starts and stops the sandbox: a real Kubernetes control plane and Merapi's services, as local processes on
 * loopback.
 */
@NullMarked
package io.merapi.sandbox;

import org.jspecify.annotations.NullMarked;
