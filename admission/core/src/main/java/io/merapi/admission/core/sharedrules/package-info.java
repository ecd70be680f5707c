@NullMarked
package io.merapi.admission.core.sharedrules;

import org.jspecify.annotations.NullMarked;
