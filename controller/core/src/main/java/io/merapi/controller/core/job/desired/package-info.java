@NullMarked
package io.merapi.controller.core.job.desired;

import org.jspecify.annotations.NullMarked;
