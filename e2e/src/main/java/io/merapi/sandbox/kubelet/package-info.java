/** A fake kubelet, which runs the pods of the sandbox's simulated nodes by writing their status. */
@NullMarked
package io.merapi.sandbox.kubelet;

import org.jspecify.annotations.NullMarked;
