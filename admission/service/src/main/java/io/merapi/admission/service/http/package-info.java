@NullMarked
package io.merapi.admission.service.http;

import org.jspecify.annotations.NullMarked;
