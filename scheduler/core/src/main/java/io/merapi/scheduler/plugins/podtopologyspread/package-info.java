@NullMarked
package io.merapi.scheduler.plugins.podtopologyspread;

import org.jspecify.annotations.NullMarked;
