@NullMarked
package io.merapi.admission.service.cluster;

import org.jspecify.annotations.NullMarked;
