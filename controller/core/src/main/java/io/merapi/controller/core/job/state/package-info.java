@NullMarked
package io.merapi.controller.core.job.state;

import org.jspecify.annotations.NullMarked;
