@NullMarked
package io.merapi.scheduler.plugins.tdm;

import org.jspecify.annotations.NullMarked;
