/** How pods count against ResourceQuotas. */
@NullMarked
package io.merapi.scheduler.facts.quota;

import org.jspecify.annotations.NullMarked;
