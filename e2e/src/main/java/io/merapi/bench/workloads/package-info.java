@NullMarked
package io.merapi.bench.workloads;

import org.jspecify.annotations.NullMarked;
