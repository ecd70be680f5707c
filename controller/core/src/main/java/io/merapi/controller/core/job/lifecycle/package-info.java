@NullMarked
package io.merapi.controller.core.job.lifecycle;

import org.jspecify.annotations.NullMarked;
