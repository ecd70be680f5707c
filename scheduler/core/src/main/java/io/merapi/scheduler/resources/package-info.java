/** Amounts of resources as vectors of longs, and how GPUs of all vendors are counted together. */
@NullMarked
package io.merapi.scheduler.resources;

import org.jspecify.annotations.NullMarked;
