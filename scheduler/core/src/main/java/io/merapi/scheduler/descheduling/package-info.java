@NullMarked
package io.merapi.scheduler.descheduling;

import org.jspecify.annotations.NullMarked;
