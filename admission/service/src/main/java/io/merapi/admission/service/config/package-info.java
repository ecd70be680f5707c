@NullMarked
package io.merapi.admission.service.config;

import org.jspecify.annotations.NullMarked;
