@NullMarked
package io.merapi.admission.core.config;

import org.jspecify.annotations.NullMarked;
