@NullMarked
package io.merapi.controller.core.job.plan;

import org.jspecify.annotations.NullMarked;
