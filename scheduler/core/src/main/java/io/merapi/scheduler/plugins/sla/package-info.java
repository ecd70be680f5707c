@NullMarked
package io.merapi.scheduler.plugins.sla;

import org.jspecify.annotations.NullMarked;
