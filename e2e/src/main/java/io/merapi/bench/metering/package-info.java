@NullMarked
package io.merapi.bench.metering;

import org.jspecify.annotations.NullMarked;
