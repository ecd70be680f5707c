/** The caches and API calls through which a review reads the cluster, within its deadline. */
@NullMarked
package io.merapi.admission.service.cluster;

import org.jspecify.annotations.NullMarked;
