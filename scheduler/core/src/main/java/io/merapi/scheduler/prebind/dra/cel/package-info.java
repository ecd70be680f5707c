@NullMarked
package io.merapi.scheduler.prebind.dra.cel;

import org.jspecify.annotations.NullMarked;
