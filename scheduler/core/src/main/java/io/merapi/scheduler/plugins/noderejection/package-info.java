@NullMarked
package io.merapi.scheduler.plugins.noderejection;

import org.jspecify.annotations.NullMarked;
