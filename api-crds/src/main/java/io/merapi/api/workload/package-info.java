/** Names a PodGroup or a pod after the workload that its user created, such as a Deployment or a RayJob. */
@NullMarked
package io.merapi.api.workload;

import org.jspecify.annotations.NullMarked;
