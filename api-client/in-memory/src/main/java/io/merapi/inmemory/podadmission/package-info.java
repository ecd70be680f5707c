/** What Kubernetes does to a new pod: it sets its defaults and priority, and charges it to the ResourceQuotas. */
@NullMarked
package io.merapi.inmemory.podadmission;

import org.jspecify.annotations.NullMarked;
