/** Long runs that look for leaks and for the cost of finished pods: {@code ./dev churn} and {@code ./dev finished}. */
@NullMarked
package io.merapi.bench.endurance;

import org.jspecify.annotations.NullMarked;
