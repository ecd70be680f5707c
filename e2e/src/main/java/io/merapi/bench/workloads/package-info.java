/** The workloads that run on a real control plane, for Merapi and for the systems that it is compared with. */
@NullMarked
package io.merapi.bench.workloads;

import org.jspecify.annotations.NullMarked;
