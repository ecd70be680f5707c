@NullMarked
package io.merapi.scheduler.plugins.nodeorder;

import org.jspecify.annotations.NullMarked;
