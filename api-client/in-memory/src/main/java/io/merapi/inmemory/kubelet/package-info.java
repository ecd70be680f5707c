/** Starts and stops the pods of an in-memory cluster. */
@NullMarked
package io.merapi.inmemory.kubelet;

import org.jspecify.annotations.NullMarked;
