@NullMarked
package io.merapi.scheduler.plugins.usage;

import org.jspecify.annotations.NullMarked;
