@NullMarked
package io.merapi.scheduler.plugins.resourcestrategyfit;

import org.jspecify.annotations.NullMarked;
