@NullMarked
package io.merapi.admission.service.certificates;

import org.jspecify.annotations.NullMarked;
