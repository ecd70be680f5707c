@NullMarked
package io.merapi.scheduler.plugins.gang;

import org.jspecify.annotations.NullMarked;
